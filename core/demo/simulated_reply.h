#pragma once

#include "core/relay/api_request.h"

namespace headgate {

/// The text of one made-up reply, in the dialect that was spoken. Each token of output is one word.
class SimulatedReply {
public:
    /// Every reply's id is this.
    static constexpr std::string_view id = "simulated-reply";

    SimulatedReply(const ApiRequest& request, const Usage& usage, bool reportsUsage)
        : request_(request), usage_(usage), reportsUsage_(reportsUsage) {}

    std::string whole() const;

    /// The events of a stream before its first word, for each word, and after its last.
    std::string opening() const;
    std::string word(TokenCount index) const;
    std::string closing() const;

private:
    std::string text() const;
    std::string usageField() const;
    std::string chat(std::string_view choices, std::string_view more = "") const;
    std::string response(bool isDone) const;
    std::string message(bool isDone) const;
    bool hitCap() const { return request_.cap == usage_.output; }

    const ApiRequest& request_;
    Usage usage_;
    bool reportsUsage_;
};

} // namespace headgate
