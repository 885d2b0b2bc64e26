#include "core/spend/hours.h"

#include "core/trends/series.h"

#include <algorithm>
#include <ranges>

namespace headgate {

Task<std::optional<HoursOfDay>> HoursOfDay::read(Workspace& workspace, RulesPtr rules, QDate day) {
    constexpr Resolution quarters = resolutions.back();
    constexpr std::int64_t mostCallsUnseen = 100;
    const Instant from = rules->calendar.startOf(day);
    const Instant to = rules->calendar.startOf(day.addDays(1));
    HoursOfDay hours;
    hours.samples_ = co_await readSamples(workspace, quarters, from, to);
    std::erase_if(hours.samples_, [name = dayName(day)](const Sample& sample) { return sample.day != name; });
    // A gateway takes a sample as it starts, so a late one with many calls follows hours that are lost.
    if (hours.samples_.empty() ||
        (hours.samples_.front().at >= from + 1h && hours.samples_.front().today.requests > mostCallsUnseen)) {
        co_return std::nullopt;
    }
    for (Instant edge = from; edge < to; edge += 1h) {
        hours.edges_.push_back(edge);
    }
    hours.edges_.push_back(to);
    co_return hours;
}

std::vector<Money> HoursOfDay::spentBy(const Subject& subject, Money total) const {
    const std::vector<const Sample*> samples(
        std::from_range, samples_ | std::views::transform([](const Sample& sample) { return &sample; }));
    const Series series(samples, subject);
    constexpr Duration nearEnough = 2min;
    std::vector<Money> hours;
    Money sum;
    for (const Instant end : edges_ | std::views::drop(1)) {
        const auto next = static_cast<std::size_t>(
            std::ranges::lower_bound(samples_, end - nearEnough, {}, &Sample::at) - samples_.begin());
        std::optional<Money> byThen = total;
        if (next < samples.size() && end < edges_.back()) {
            byThen = next == 0 && samples.front()->at > end ? Money() : series.spentToday(next);
        }
        if (!byThen) {
            return {};
        }
        hours.push_back(std::max(std::min(*byThen, total) - sum, Money()));
        sum += hours.back();
    }
    return hours;
}

} // namespace headgate
