#pragma once

#include "core/ledger/call_query.h"

namespace headgate {

using CallPtr = std::shared_ptr<const CallRecord>;

struct CallList {
    static constexpr std::size_t mostCalls = 5000;

    std::vector<CallPtr> calls; ///< In the query's order.
    bool isSearching = false;   ///< Some of the range has yet to be read.
    double searched = 1;        ///< The share of the range that has been.
    /// Set if the range begins before this, and the journal no longer has the calls from then.
    std::optional<Instant> journalBegins;
};

} // namespace headgate
