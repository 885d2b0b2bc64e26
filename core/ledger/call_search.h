#pragma once

#include "core/ledger/call_query.h"
#include "core/ledger/journal_entries.h"

#include <set>

namespace headgate {

/// The first so many of the journal's calls that a query accepts, in its order. A search reads only the
/// query's range of time, a step at a time and each call once.
class CallSearch {
public:
    using Found = std::shared_ptr<const CallRecord>;

    static Task<CallSearch> begin(Workspace& workspace, CallQuery query, std::size_t mostCalls);

    /// Reads the next older calls.
    Task<> stepBack(Workspace& workspace);

    /// Reads some of the calls that have ended since. Returns whether there were any.
    Task<bool> stepForward(Workspace& workspace);

    /// Whether no older call can change the result.
    bool isDone() const;
    double shareSearched() const;

    const CallQuery& query() const { return query_; }
    const JournalSpan& span() const { return span_; }
    std::vector<Found> calls() const { return {found_.begin(), found_.end()}; }

private:
    struct InOrder {
        CallOrder order;

        bool operator()(const Found& one, const Found& other) const { return order(*one, *other); }
    };

    CallSearch(CallQuery query, std::size_t mostCalls, const JournalSpan& span);
    void consider(CallRecord& call);

    CallQuery query_;
    std::size_t mostCalls_;
    JournalSpan span_;
    std::int64_t unread_; ///< The newest of the older entries that are still to be read.
    std::set<Found, InOrder> found_;
};

/// Visits every call that the query accepts, the oldest first, and keeps none.
Task<JournalSpan> forEachCall(Workspace& workspace, CallQuery query,
                              std::function<void(const CallRecord&)> visit);

} // namespace headgate
