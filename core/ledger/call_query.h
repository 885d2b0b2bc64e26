#pragma once

#include "core/ledger/call_record.h"
#include "core/ledger/usage_query.h"

#include <map>

namespace headgate {

/// From a call's arrival at the gateway to its end. Zero if no gateway saw it end.
Duration latencyOf(const CallRecord& call);

/// The call's user, team, key and so on; empty if it has none. A call has no name for Dimension::Day.
const std::string& nameIn(const CallRecord& call, Dimension dimension);

struct CallOrder {
    enum class By { Time, User, Model, Outcome, Team, Key, Tag, Relay, Wait, Latency, Tokens, Cost, Id };

    By by = By::Time;
    bool isDescending = true;

    /// Whether `one` is listed before `other`. Of two that are alike, the newer is.
    bool operator()(const CallRecord& one, const CallRecord& other) const;
    bool operator==(const CallOrder&) const = default;
};

/// Which of the journal's calls are wanted.
struct CallQuery {
    Subject subject;
    std::string text; ///< Part of the call's ID, user, service, key, tag, model, limit or error.
    std::optional<Outcome> outcome;
    std::optional<std::pair<Instant, Instant>> ended; ///< Both are included.
    /// Whole names, all of which a call must have. An empty name asks for calls without a team, a tag and so
    /// on. A key is named by its identity.
    std::map<Dimension, std::string> filters;
    std::string id;
    CallOrder order;

    bool accepts(const CallRecord& call) const;
    bool operator==(const CallQuery&) const = default;
};

} // namespace headgate
