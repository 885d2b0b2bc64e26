#include "core/ledger/call_search.h"

#include <ranges>

namespace headgate {
namespace {

constexpr std::int64_t callsPerStep = 1000; // About a millisecond of Redis's time.

} // namespace

CallSearch::CallSearch(CallQuery query, std::size_t mostCalls, const JournalSpan& span)
    : query_(std::move(query)), mostCalls_(mostCalls), span_(span), unread_(span.last),
      found_(InOrder{query_.order}) {}

Task<CallSearch> CallSearch::begin(Workspace& workspace, CallQuery query, std::size_t mostCalls) {
    const JournalSpan span = co_await locateInJournal(workspace, query.ended);
    co_return CallSearch(std::move(query), mostCalls, span);
}

void CallSearch::consider(CallRecord& call) {
    if (!query_.accepts(call) || (found_.size() == mostCalls_ && !query_.order(call, **found_.rbegin()))) {
        return;
    }
    found_.insert(std::make_shared<const CallRecord>(std::move(call)));
    if (found_.size() > mostCalls_) {
        found_.erase(std::prev(found_.end()));
    }
}

Task<> CallSearch::stepBack(Workspace& workspace) {
    const std::int64_t first = std::max(span_.first, unread_ - callsPerStep + 1);
    std::vector<CallRecord> calls = co_await callsInEntries(workspace, first, unread_);
    for (CallRecord& call : calls | std::views::reverse) {
        consider(call);
    }
    unread_ = first - 1;
}

Task<bool> CallSearch::stepForward(Workspace& workspace) {
    if (span_.isClosed) {
        co_return false;
    }
    std::vector<CallRecord> calls = co_await callsAfter(workspace, span_.last);
    for (CallRecord& call : calls) {
        span_.last = call.number;
        consider(call);
    }
    co_return !calls.empty();
}

bool CallSearch::isDone() const {
    return unread_ < span_.first || (query_.order == CallOrder() && found_.size() == mostCalls_);
}

double CallSearch::shareSearched() const {
    return isDone() ? 1
                    : static_cast<double>(span_.last - unread_) /
                          static_cast<double>(span_.last - span_.first + 1);
}

Task<JournalSpan> forEachCall(Workspace& workspace, CallQuery query,
                              std::function<void(const CallRecord&)> visit) {
    const JournalSpan span = co_await locateInJournal(workspace, query.ended);
    for (std::int64_t first = span.first; first <= span.last; first += callsPerStep) {
        const std::int64_t last = std::min(first + callsPerStep - 1, span.last);
        for (const CallRecord& call : co_await callsInEntries(workspace, first, last)) {
            if (query.accepts(call)) {
                visit(call);
            }
        }
    }
    co_return span;
}

} // namespace headgate
