#include "core/monitor/journal_cache.h"

#include <QScopeGuard>

#include <ranges>
#include <unordered_map>

namespace headgate {
namespace {

constexpr std::size_t mostTraces = 120'000;
constexpr std::size_t mostNames = 200'000;
constexpr std::int64_t callsPerTurn = 5000;

} // namespace

JournalCache::Trace JournalCache::traceOf(const CallRecord& call) {
    const auto kept = [this](const std::string& name) { return &*names_.insert(name).first; };
    const CallStory& story = call.story;
    const bool isRefused = call.outcome == Outcome::Refused;
    const bool isAnswered = call.outcome == Outcome::Reported && story.took > 0s;
    return {call.endedAt,
            kept(call.subject().qualifiedName()),
            kept(call.model),
            kept(call.team),
            isRefused ? kept(story.limit.empty() ? story.errorCode : story.limit) : nullptr,
            {.requests = isRefused ? 0 : 1,
             .refused = isRefused ? 1 : 0,
             .failed = call.outcome == Outcome::Failed ? 1 : 0,
             .input = call.usage.input,
             .output = call.usage.output,
             .spent = call.cost},
            isAnswered ? std::optional(story.waited + story.took) : std::nullopt,
            std::hash<std::string>()(call.id),
            call.outcome == Outcome::Unconfirmed || call.outcome == Outcome::Released};
}

// A release or a late settlement repeats its call's ID, and takes the place of the earlier record.
void JournalCache::voidCorrected() {
    std::unordered_map<std::size_t, Trace*> open;
    for (Trace& trace : std::views::reverse(traces_)) {
        if (const auto earlier = open.extract(trace.idHash)) {
            earlier.mapped()->totals = {};
        }
        if (trace.mayBeCorrected) {
            open[trace.idHash] = &trace;
        }
    }
}

// Returns false if the cache is so far behind that starting over costs less.
Task<bool> JournalCache::catchUp(Workspace& workspace) {
    for (const std::int64_t start = newest_; newest_ - start < 4 * callsPerTurn;) {
        std::vector<CallRecord> page = co_await callsAfter(workspace, newest_);
        if (page.empty()) {
            co_return true;
        }
        if (page.front().number != newest_ + 1) {
            break;
        }
        newest_ = page.back().number;
        for (CallRecord& call : page) {
            if (query_->accepts(call)) {
                traces_.push_front(traceOf(call));
                calls_.push_front(std::make_shared<const CallRecord>(std::move(call)));
            }
        }
    }
    co_return false;
}

Task<> JournalCache::refresh(Workspace& workspace, const CallQuery& query, Instant from) {
    // Also if Redis fails half-way, since what has been read by then is kept.
    const auto correct = qScopeGuard([this, before = std::tuple(query_, oldest_, newest_)] {
        if (before != std::tuple(query_, oldest_, newest_)) {
            voidCorrected();
        }
    });
    bool goesOn = query_ == query && names_.size() < mostNames && oldest_ > 0;
    if (goesOn) {
        goesOn = co_await catchUp(workspace);
    }
    if (!goesOn) {
        *this = {};
        query_ = query;
    }
    const auto wantsMore = [&] {
        return oldest_ == 0 ||
               (!reachedItsStart_ && oldest_ > 1 && oldestEndedAt_ > from && traces_.size() < mostTraces);
    };
    for (std::int64_t read = 0; wantsMore() && read < callsPerTurn && !reachedItsStart_;) {
        const auto before = oldest_ == 0 ? std::nullopt : std::optional(oldest_);
        std::vector<CallRecord> page = co_await callsBefore(workspace, before);
        reachedItsStart_ = page.empty();
        read += std::ssize(page);
        for (CallRecord& call : page) {
            newest_ = std::max(newest_, call.number);
            oldest_ = call.number;
            oldestEndedAt_ = call.endedAt;
            if (query.accepts(call)) {
                traces_.push_back(traceOf(call));
                if (calls_.size() + 1 == traces_.size() && calls_.size() < CallList::mostCalls) {
                    calls_.push_back(std::make_shared<const CallRecord>(std::move(call)));
                }
            }
        }
    }
    isSearching_ = oldest_ > 0 && wantsMore();
    calls_.resize(std::min(calls_.size(), CallList::mostCalls));
    for (; traces_.size() > mostTraces; traces_.pop_back()) {
        oldestEndedAt_ = traces_.back().endedAt;
        oldest_ = std::max<std::int64_t>(oldest_, 2);
        reachedItsStart_ = true;
    }
}

} // namespace headgate
