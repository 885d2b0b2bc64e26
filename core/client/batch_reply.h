#pragma once

#include "core/client/prompt_rows.h"
#include "core/client/row_result.h"
#include "core/http/http.h"

namespace headgate {

/// What a gateway's reply means for a row, and for its run.
struct BatchReply {
    enum class Kind {
        Result,
        Throttle, ///< Nothing was billed, and the row can go later.
        Halt,     ///< Nothing was billed, and no row can go until someone acts.
    };

    Kind kind = Kind::Result;
    RowResult result; ///< Of a throttle or a halt, only its error matters.
    std::string response;
    Duration retryAfter{};
    bool hadToWait = false;
    bool isBreakdown = false; ///< The fault lies with the relay or the network, and not with the row.

    static BatchReply of(const PromptRow& row, const HttpHead& head, const std::string& body);

    /// For a row that was sent, when no whole reply came.
    static BatchReply missing(const PromptRow& row, std::string cause);
    static BatchReply halt(std::string cause);
};

} // namespace headgate
