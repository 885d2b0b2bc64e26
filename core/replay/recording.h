#pragma once

#include "core/ledger/journal.h"

#include <stop_token>

namespace headgate {

/// A call of the journal, with what it lacks filled in from calls like it.
struct RecordedCall : CallRecord {
    Instant arrivedAt;
    Duration lasts{}; ///< From its admission to its end.

    bool wasRefused() const { return outcome == Outcome::Refused; }
};

/// The journal's recent calls, ready to be played again.
struct Recording {
    Instant from;
    Instant to;
    bool journalIsShorter = false;   ///< Than the span that was asked for.
    std::vector<RecordedCall> calls; ///< In order of arrival.
    std::int64_t lastNumber = 0;
    /// Calls that no policy decided on: they were blocked, or made no sense.
    std::int64_t leftOut = 0;
    RulesPtr rules;
    std::map<PolicyVersion, PolicyPtr> policies; ///< Those that the calls were made under, and that are kept.

    /// The policy that the call was made under or, if that is gone, the current one.
    const Policy& policyOf(const CallRecord& call) const;
};

using RecordingPtr = std::shared_ptr<const Recording>;

/// Thrown by work whose stop was requested.
class Cancelled : public Error {
public:
    Cancelled() : Error("The replay was cancelled.") {}
};

/// Reads the calls of the last `span`, at most the latest `most` of them.
Task<RecordingPtr> record(Workspace& workspace, Duration span, std::size_t most, std::stop_token stop = {});

} // namespace headgate
