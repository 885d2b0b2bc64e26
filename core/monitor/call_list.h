#pragma once

#include "core/ledger/call_record.h"

namespace headgate {

/// Which of the journal's calls are wanted.
struct CallQuery {
    Subject subject;
    std::string text; ///< Part of the call's ID, user, service, tag, model, limit or error.
    std::optional<Outcome> outcome;
    std::optional<std::pair<Instant, Instant>> ended;

    bool accepts(const CallRecord& call) const;
    bool operator==(const CallQuery&) const = default;
};

using CallPtr = std::shared_ptr<const CallRecord>;

struct CallList {
    static constexpr std::size_t mostCalls = 5000;

    std::vector<CallPtr> calls; ///< The newest first.
    bool isSearching = false;   ///< Older calls have yet to be read.
};

} // namespace headgate
