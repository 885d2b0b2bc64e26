#pragma once

#include "core/ledger/journal.h"
#include "core/ledger/ledger.h"
#include "core/monitor/call_list.h"

#include <deque>
#include <unordered_set>

namespace headgate {

/// The journal's calls that one query accepts. Each call is read from Redis once, the past a slice at a time.
class JournalCache {
public:
    /// As much of a call as charts need. The names point into the cache.
    struct Trace {
        Instant endedAt;
        const std::string* user;
        const std::string* model;
        const std::string* team;
        const std::string* refusedBy; ///< Null unless it was refused.
        Totals totals;
        std::optional<Duration> latency; ///< If it was answered.
        std::size_t idHash = 0;
        bool mayBeCorrected = false;
    };

    /// Catches up with the journal, and reads on towards `from`.
    Task<> refresh(Workspace& workspace, const CallQuery& query, Instant from);

    /// Both have the newest first.
    const std::deque<Trace>& traces() const { return traces_; }
    const std::deque<CallPtr>& calls() const { return calls_; }

    bool isSearching() const { return isSearching_; }

    /// Before this, there were calls that the journal no longer has, or that have yet to be read.
    Instant knownFrom() const { return oldest_ <= 1 ? Instant() : oldestEndedAt_; }

private:
    Task<bool> catchUp(Workspace& workspace);
    Trace traceOf(const CallRecord& call);
    void voidCorrected();

    std::optional<CallQuery> query_;
    std::unordered_set<std::string> names_;
    std::deque<Trace> traces_;
    std::deque<CallPtr> calls_;
    std::int64_t newest_ = 0;
    std::int64_t oldest_ = 0;
    Instant oldestEndedAt_;
    bool isSearching_ = false;
    bool reachedItsStart_ = false;
};

} // namespace headgate
