#include "core/trends/series.h"

#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

const Sample::Line blankLine;

bool isGroup(const Subject& subject) {
    return subject.kind == Kind::Plan || subject.kind == Kind::Team;
}

/// A user who joins the list is new today if the unlisted users' calls since the last sample can be all of
/// its own.
bool isNewUser(const Sample& before, const Sample& sample, const Totals& today) {
    Totals unlisted = Totals(sample.today).add(before.today, -1);
    for (const Sample::Line& line : sample.users) {
        if (const auto earlier = std::ranges::find(before.users, line.name, &Sample::Line::name);
            earlier != before.users.end()) {
            unlisted.add(line.today, -1).add(earlier->today);
        }
    }
    return before.day == sample.day && today.requests <= unlisted.requests && today.spent <= unlisted.spent;
}

/// Samples further apart than this have a gap between them.
Duration longestSilenceFor(Duration step) {
    return 4 * step + 2s;
}

/// The last sample at or before an instant, or else the first.
std::size_t indexAt(Samples samples, Instant instant) {
    const auto after = std::ranges::upper_bound(samples, instant, {}, &Sample::at);
    return static_cast<std::size_t>(std::max<std::ptrdiff_t>(after - samples.begin() - 1, 0));
}

/// The sample to count from for usage since an instant. No gateway ran in a gap, so if the instant lies in
/// one, what the samples at its ends differ by was used before it began.
std::size_t baselineAt(Samples samples, Instant instant, Duration step) {
    const std::size_t index = indexAt(samples, instant + step / 2);
    return instant - samples[index]->at > longestSilenceFor(step) ? std::min(index + 1, samples.size() - 1)
                                                                  : index;
}

/// The samples that one point stands for.
struct Bin {
    std::size_t first = 0;
    std::size_t last = 0;
    bool followsGap = false;
};

// Bins are aligned to the clock and not to the chart's edge, so that the line does not shimmer as it moves.
std::vector<Bin> binsOf(Samples samples, Instant from, Duration width, Duration silence) {
    std::vector<Bin> bins;
    for (std::size_t index = indexAt(samples, from); index < samples.size(); ++index) {
        const Instant at = samples[index]->at;
        const bool followsGap = !bins.empty() && at - samples[index - 1]->at > silence;
        const bool isLive = index + 1 == samples.size();
        if (bins.empty() || followsGap || isLive ||
            at.time_since_epoch() / width != samples[index - 1]->at.time_since_epoch() / width) {
            bins.push_back({index, index, followsGap});
        }
        bins.back().last = index;
    }
    return bins;
}

template <typename Value>
ChartLine trace(const Series& series, Samples samples, const std::vector<Bin>& bins, Value valueOf) {
    ChartLine line = ChartLine::of(series.subject());
    line.points.reserve(bins.size());
    for (const Bin& bin : bins) {
        const Instant at = samples[bin.last]->at;
        if (bin.followsGap) {
            line.points.push_back({at});
        }
        line.points.push_back({at, valueOf(series, bin)});
    }
    return line;
}

/// Adds what `total` has beyond the lines as "other", if that is ever more than rounding.
void addRemainder(ChartLines& lines, ChartLine total) {
    constexpr double rounding = 1e-10;
    total.kind = ChartLine::Kind::Other;
    bool matters = false;
    for (std::size_t index = 0; index < total.points.size(); ++index) {
        if (std::optional<double>& rest = total.points[index].value) {
            const double whole = *rest;
            for (const ChartLine& line : lines) {
                rest = std::max(*rest - line.points[index].value.value_or(0), 0.0);
            }
            matters = matters || *rest > whole * rounding;
        }
    }
    if (matters) {
        lines.push_back(std::move(total));
    }
}

std::optional<double> lowestFill(const Series& series, const Bin& bin) {
    std::optional<double> lowest;
    for (std::size_t index = bin.first; index <= bin.last; ++index) {
        if (const auto fill = series.fill(index)) {
            lowest = std::min(*fill, lowest.value_or(1));
        }
    }
    return lowest;
}

std::optional<double> lowestAllowed(const Series& series, const Bin& bin) {
    std::optional<double> lowest;
    for (std::size_t index = bin.first; index <= bin.last; ++index) {
        if (const auto allowed = series.allowed(index)) {
            lowest = std::min(static_cast<double>(*allowed), lowest.value_or(static_cast<double>(*allowed)));
        }
    }
    return lowest;
}

void addIfKnown(ChartLines& lines, ChartLine line) {
    if (std::ranges::any_of(line.points, [](const ChartPoint& point) { return point.value.has_value(); })) {
        lines.push_back(std::move(line));
    }
}

void addQueueLines(Charts& charts, const Series& everyone, Samples samples, const std::vector<Bin>& bins) {
    const auto highest = [&](auto valueOf) {
        return trace(everyone, samples, bins, [&](const Series&, const Bin& bin) {
            return valueOf(
                std::ranges::max(samples.subspan(bin.first, bin.last - bin.first + 1), {}, valueOf));
        });
    };
    charts.queue = {highest([](const Sample* sample) { return static_cast<double>(sample->waiting); })};
    charts.queueWait = {highest([](const Sample* sample) { return toSeconds(sample->longestWait); })};
}

/// With what each has used today.
std::vector<std::pair<Subject, Totals>> candidatesIn(const Sample& live, Grouping grouping) {
    std::vector<std::pair<Subject, Totals>> candidates;
    if (grouping == Grouping::ByTeam) {
        for (const Sample::Line& line : live.groups) {
            if (const Subject group = Subject::fromKey(line.name); group.kind == Kind::Team) {
                candidates.emplace_back(group, line.today);
            }
        }
        return candidates;
    }
    const bool byModel = grouping == Grouping::ByModel;
    for (const Sample::Line& line : byModel ? live.models : live.users) {
        candidates.emplace_back(byModel ? Subject{Kind::Model, line.name} : Subject::ofUser(line.name),
                                line.today);
    }
    return candidates;
}

std::optional<double> dollarsToday(const Series& series, const Bin& bin) {
    return series.spentToday(bin.last).transform(&Money::dollars);
}

} // namespace

Series::Series(Samples samples, Subject subject)
    : samples_(samples), subject_(std::move(subject)),
      name_(isGroup(subject_) ? subject_.key() : subject_.qualifiedName()), knownSince_(samples.size()) {
    while (knownSince_ > 0 && stepAt(knownSince_ - 1).line != nullptr) {
        --knownSince_;
    }
}

const Sample::Line* Series::lineIn(const Sample& sample) const {
    if (subject_.kind == Kind::Everyone) {
        return &blankLine; // Everyone's figures are the sample's own.
    }
    const bool isModel = subject_.kind == Kind::Model;
    const std::vector<Sample::Line>& others = isGroup(subject_) ? sample.groups : sample.users;
    const std::vector<Sample::Line>& lines = isModel ? sample.models : others;
    if (lastPosition_ >= lines.size() || lines[lastPosition_].name != name_) {
        lastPosition_ =
            static_cast<std::size_t>(std::ranges::find(lines, name_, &Sample::Line::name) - lines.begin());
    }
    if (lastPosition_ < lines.size()) {
        return &lines[lastPosition_];
    }
    const bool wouldBeListed =
        isModel ? lines.size() < Sample::mostModels : subject_.kind == Kind::User && sample.listsAllUsers;
    return wouldBeListed ? &blankLine : nullptr;
}

void Series::stepBack() const {
    const std::size_t index = samples_.size() - 1 - steps_.size();
    const Sample& sample = *samples_[index];
    const Sample::Line* line = lineIn(sample);
    if (steps_.empty()) {
        steps_.emplace_back(line, line == nullptr ? index : index + 1);
        return;
    }
    const Step later = steps_.back();
    if (sample.day != samples_[index + 1]->day || (isYetToCall_ && line != nullptr)) {
        lastBeforeZero_.push_back(index);
        isYetToCall_ = false;
    } else if (line == nullptr && later.line != nullptr && subject_.kind == Kind::User) {
        isYetToCall_ = isYetToCall_ || isNewUser(sample, *samples_[index + 1], later.line->today);
        line = isYetToCall_ ? &blankLine : nullptr;
    }
    steps_.emplace_back(line, line == nullptr ? index : later.knownUntil);
}

const Series::Step& Series::stepAt(std::size_t index) const {
    while (steps_.size() < samples_.size() - index) {
        stepBack();
    }
    return steps_[samples_.size() - 1 - index];
}

const Totals& Series::todayAt(std::size_t index) const {
    return subject_.kind == Kind::Everyone ? samples_[index]->today : stepAt(index).line->today;
}

std::optional<Money> Series::spentToday(std::size_t index) const {
    return stepAt(index).line == nullptr ? std::nullopt : std::optional(todayAt(index).spent);
}

std::optional<double> Series::fill(std::size_t index) const {
    if (subject_.kind == Kind::Everyone) {
        return samples_[index]->fill;
    }
    const Sample::Line* line = stepAt(index).line;
    return line == nullptr ? std::nullopt : line->fill;
}

std::optional<std::int64_t> Series::allowed(std::size_t index) const {
    const Sample::Line* line = stepAt(index).line;
    return line == nullptr ? std::nullopt : line->allowed;
}

std::optional<Totals> Series::between(std::size_t first, std::size_t last) const {
    if (stepAt(first).knownUntil <= last) {
        return std::nullopt;
    }
    Totals used = todayAt(last);
    for (const std::size_t index : lastBeforeZero_) {
        if (index >= first && index < last) {
            used.add(todayAt(index));
        }
    }
    return used.add(todayAt(first), -1);
}

std::optional<Totals> Series::knownBetween(std::size_t first, std::size_t last) const {
    while (first < last && stepAt(first).knownUntil <= last) {
        first = stepAt(first).knownUntil + 1;
    }
    return between(std::min(first, last), last);
}

std::pair<Totals, Duration> Series::since(Instant instant) const {
    const std::size_t last = samples_.size() - 1;
    const std::size_t first =
        std::min(std::max(baselineAt(samples_, instant, resolutions.front().step), knownSince_), last);
    return {between(first, last).value_or(Totals()),
            samples_[last]->at - std::max(samples_[first]->at, instant)};
}

std::vector<Subject> leadingSubjects(Samples samples, Grouping grouping, Instant from) {
    const Sample& live = *samples.back();
    const Totals all = Series(samples, {}).since(from).first;
    const auto shareOf = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    std::vector<std::pair<double, Subject>> ranked;
    for (const auto& [subject, today] : candidatesIn(live, grouping)) {
        const Totals used = Series(samples, subject).since(from).first;
        ranked.emplace_back(
            std::max({shareOf(used.requests, all.requests), shareOf(used.spent.nanos(), all.spent.nanos()),
                      shareOf(today.spent.nanos(), live.today.spent.nanos())}),
            subject);
    }
    while (ranked.size() > Charts::mostLines) {
        ranked.erase(std::ranges::min_element(ranked));
    }
    std::vector<Subject> subjects;
    std::ranges::transform(ranked, std::back_inserter(subjects), &std::pair<double, Subject>::second);
    if (grouping == Grouping::ByUser) {
        std::ranges::sort(subjects);
    }
    return subjects;
}

void addRateLines(Charts& charts, Samples samples, Duration step, const std::vector<Subject>& subjects) {
    const Duration width =
        step * std::max<std::int64_t>((charts.to - charts.from) / Charts::mostPoints / step, 1);
    const Duration window = std::max<Duration>(width, 1min);
    const std::vector<Bin> bins = binsOf(samples, charts.from, width, longestSilenceFor(step));

    // At the finest resolution a point is the plain count of its last minute. At the others, samples lie
    // too far apart for that, and the count is scaled by the time that it really covers.
    const auto perMinute = [&](auto count) {
        return [&, count](const Series& series, const Bin& bin) -> std::optional<double> {
            const Instant at = samples[bin.last]->at;
            const std::size_t first = baselineAt(samples, at - window, step);
            const Duration covered = at - samples[first]->at;
            // A user has a line from the moment that it joins the list; what came before stays with "other".
            const std::optional<Totals> used = series.subject().kind == Kind::User
                                                   ? series.knownBetween(first, bin.last)
                                                   : series.between(first, bin.last);
            if (!used) {
                return std::nullopt;
            }
            const bool scales = step > 1s && covered > window / 2 && covered <= window + 4 * step;
            return static_cast<double>(std::invoke(count, *used)) *
                   (60 / toSeconds(scales ? covered : window));
        };
    };
    const auto perCall = [&](const Series& series, const Bin& bin) {
        return costPerCall(series.between(baselineAt(samples, samples[bin.last]->at - window, step), bin.last)
                               .value_or(Totals()));
    };
    const auto addFill = [&](const Series& series) {
        if (series.fill(samples.size() - 1)) {
            charts.fill.push_back(trace(series, samples, bins, lowestFill));
        }
    };
    const auto spendRate = perMinute([](const Totals& used) { return used.spent.dollars(); });
    for (const Subject& subject : subjects) {
        const Series series(samples, subject);
        addFill(series);
        charts.requests.push_back(trace(series, samples, bins, perMinute(&Totals::requests)));
        charts.tokens.push_back(trace(series, samples, bins, perMinute(&Totals::tokens)));
        charts.spendRate.push_back(trace(series, samples, bins, spendRate));
        charts.spendDetail.push_back(trace(series, samples, bins, dollarsToday));
        addIfKnown(charts.callCost, trace(series, samples, bins, perCall));
        addIfKnown(charts.allowed, trace(series, samples, bins, lowestAllowed));
    }
    const Series everyone(samples, {});
    addQueueLines(charts, everyone, samples, bins);
    addFill(everyone);
    addRemainder(charts.requests, trace(everyone, samples, bins, perMinute(&Totals::requests)));
    addRemainder(charts.tokens, trace(everyone, samples, bins, perMinute(&Totals::tokens)));
    addRemainder(charts.spendRate, trace(everyone, samples, bins, spendRate));
    addRemainder(charts.spendDetail, trace(everyone, samples, bins, dollarsToday));
    charts.turnedAway = trace(everyone, samples, bins,
                              perMinute([](const Totals& used) { return used.refused + used.failed; }));
}

void addSpendLines(Charts& charts, Samples samples, const std::vector<Subject>& subjects) {
    const auto firstToday = std::ranges::find(samples, samples.back()->day, &Sample::day);
    const Samples today(firstToday, samples.end());
    // Spend cannot move while no gateway runs, so these lines have no gaps.
    const std::vector<Bin> bins =
        binsOf(today, charts.spendFrom, Duration(24h) / Charts::mostPoints, Duration::max());
    for (const Subject& subject : subjects) {
        charts.spend.push_back(trace(Series(today, subject), today, bins, dollarsToday));
    }
    addRemainder(charts.spend, trace(Series(today, {}), today, bins, dollarsToday));
}

} // namespace headgate
