#include "core/trends/sample_cache.h"

#include <algorithm>
#include <ranges>

namespace headgate {

Task<> SampleCache::refresh(Workspace& workspace, const Survey& live, Duration reach) {
    const Instant now = live.sample.at;
    const Instant from = now - reach - step();
    if (from < from_ || now < readAt_) {
        samples_.clear();
        closedAt_.clear();
        readAt_ = from;
    }
    from_ = from;
    if (now - readAt_ >= 500ms) {
        // A slot's sample is written a little after the slot begins, so the last second is read again.
        std::vector<Sample> found =
            co_await readSamples(workspace, resolution_, std::max(readAt_ - 1s, from), now);
        for (Sample& sample : found) {
            samples_.try_emplace(sample.at, std::move(sample));
        }
        readAt_ = now;
    }
    if (live.inspection.gateways.empty() && (samples_.empty() || now - samples_.rbegin()->first >= step())) {
        samples_.try_emplace(now, live.sample);
    }
    samples_.erase(samples_.begin(), samples_.lower_bound(from));
    co_await closePastDays(workspace, live);
}

Task<> SampleCache::closePastDays(Workspace& workspace, const Survey& live) {
    std::vector<Sample> lastOfTheirDays;
    std::string_view laterDay = live.sample.day;
    for (const Sample& sample : samples_ | std::views::values | std::views::reverse) {
        if (std::exchange(laterDay, sample.day) != sample.day) {
            const Instant closed = closedAt_[sample.day];
            if (closed < sample.at + step() + periodStillMovesFor && live.sample.at - closed >= 5s) {
                lastOfTheirDays.push_back(sample);
            }
        }
    }
    const Calendar& calendar = live.inspection.rules->calendar;
    for (Sample& sample : lastOfTheirDays) {
        if (closedAt_[sample.day] == Instant()) { // Otherwise this is the closing sample, being read again.
            sample.at =
                std::min(sample.at + step(), calendar.startOf(calendar.dateAt(sample.at).addDays(1))) - 1us;
        }
        const Sample closing = co_await closeDay(workspace, sample, live.sample);
        samples_.insert_or_assign(closing.at, closing);
        closedAt_[sample.day] = live.sample.at;
    }
}

std::vector<const Sample*> SampleCache::endingWith(const Sample& live) const {
    std::vector<const Sample*> all;
    all.reserve(samples_.size() + 1);
    for (const auto& [at, sample] : samples_) {
        if (at < live.at) {
            all.push_back(&sample);
        }
    }
    all.push_back(&live);
    return all;
}

} // namespace headgate
