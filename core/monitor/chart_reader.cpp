#include "core/monitor/chart_reader.h"

#include "core/admin/audit.h"

#include <algorithm>

namespace headgate {
namespace {

using Source = Charts::Source;

constexpr std::size_t minuteResolution = 2;
constexpr Duration longestFromJournal = 25h;
constexpr std::size_t mostFocusedPoints = 900;

Duration reachOf(const ChartQuery& query, const Survey& live) {
    const auto [from, to] = query.range.at(live.sample.at, live.inspection.rules->calendar);
    return live.sample.at - from + std::max<Duration>((to - from) / 100, 1min);
}

/// Nothing if no samples go back that far.
std::optional<std::size_t> finestFor(Duration reach) {
    const auto* found = std::ranges::find_if(
        resolutions, [&](const Resolution& each) { return each.reach() >= reach + 1min; });
    return found == resolutions.end() ? std::nullopt
                                      : std::optional<std::size_t>(found - resolutions.begin());
}

bool samplesEveryTeam(const Survey& live) {
    const auto isTeam = [](const Sample::Line& line) {
        return Subject::fromKey(line.name).kind == Subject::Kind::Team;
    };
    return std::cmp_equal(std::ranges::count_if(live.sample.groups, isTeam),
                          live.inspection.rules->policy->teams.size());
}

Source sourceOfRates(const ChartQuery& query, const Survey& live) {
    const Duration reach = reachOf(query, live);
    if (query.subject != Subject() || (query.grouping == Grouping::ByTeam && !samplesEveryTeam(live))) {
        return reach <= longestFromJournal ? Source::Journal : Source::Days;
    }
    return finestFor(reach) ? Source::Samples : Source::Days;
}

void nameTightestLimits(ChartLines& fill, const Inspection& inspection) {
    for (ChartLine& line : fill) {
        const auto reading = std::ranges::find(inspection.subjects, line.subject(), &SubjectReading::subject);
        if (reading != inspection.subjects.end() && reading->tightest() != nullptr) {
            line.note = reading->tightest()->limit.text();
        }
    }
}

} // namespace

Task<std::vector<const Sample*>> ChartReader::recentSamples(const Survey& live,
                                                            std::optional<ChartQuery> query) {
    const Duration reach = query ? reachOf(*query, live) : 0s;
    const Duration wanted = finestFor(reach) == 0U ? reach : 0s;
    co_await caches_.front().refresh(workspace_, live, std::max(wanted, Outlook::paceWindow + 1min));
    co_return caches_.front().endingWith(live.sample);
}

std::optional<Instant> ChartReader::needsJournalFrom(const ChartQuery& query, const Survey& live) {
    const bool needs = query.needsJournal || sourceOfRates(query, live) == Source::Journal;
    return needs ? std::optional(query.range.at(live.sample.at, live.inspection.rules->calendar).first -
                                 rateWindow)
                 : std::nullopt;
}

Task<> ChartReader::readSampled(Charts& charts, const ChartQuery& query, const Survey& live) {
    const Duration reach = reachOf(query, live);
    const std::optional<std::size_t> finest = finestFor(reach);
    const bool spendsToday = charts.spendSource == Source::Samples;
    if (spendsToday || finest == minuteResolution) {
        const Duration needed = std::max(spendsToday ? live.sample.at - charts.spendFrom : 0s,
                                         finest == minuteResolution ? reach : 0s);
        co_await caches_[minuteResolution].refresh(workspace_, live, needed);
    }
    if (!finest) {
        co_return;
    }
    if (finest != 0U && finest != minuteResolution) {
        co_await caches_[*finest].refresh(workspace_, live, reach);
    }
    std::vector<const Sample*> samples = caches_[*finest].endingWith(live.sample);
    std::erase_if(samples, [&](const Sample* sample) { return sample->at > charts.to; });
    if (samples.empty()) {
        co_return;
    }
    const Subject& filter = query.subject;
    std::vector<Subject> subjects =
        filter == Subject() ? leadingSubjects(samples, query.grouping, charts.from) : std::vector{filter};
    if (query.hasAllModels) {
        subjects.clear();
        for (const Sample::Line& model : live.sample.models) {
            subjects.push_back({Subject::Kind::Model, model.name});
        }
    }
    addRateLines(charts, samples, caches_[*finest].step(), subjects);
    if (filter != Subject()) {
        std::erase_if(charts.fill, [&](const ChartLine& line) { return line.subject() != filter; });
    }
    if (spendsToday) {
        addSpendLines(charts, caches_[minuteResolution].endingWith(live.sample), subjects);
    }
}

void ChartReader::addFocusedFill(Charts& charts, const Subject& subject, const Survey& live) {
    const auto reading = std::ranges::find(live.inspection.subjects, subject, &SubjectReading::subject);
    if (subject == Subject() || reading == live.inspection.subjects.end() || reading->tightest() == nullptr) {
        return;
    }
    std::vector<ChartPoint>& points = focusedFill_.points;
    if (focusedFill_.subject() != subject || live.sample.at - points.back().at > 5s) {
        focusedFill_ = ChartLine::of(subject);
    }
    if (points.empty() || live.sample.at - points.back().at >= 1s) {
        points.push_back({live.sample.at, reading->tightest()->fill()});
        points.erase(points.begin(),
                     points.end() - std::min<std::ptrdiff_t>(std::ssize(points), mostFocusedPoints));
    }
    const auto isKnown = [](const ChartPoint& point) { return point.value.has_value(); };
    if (charts.fill.empty() || std::ranges::count_if(charts.fill.front().points, isKnown) <= 1) {
        charts.fill = {focusedFill_};
    }
}

Task<> ChartReader::readMarks(const Rules& rules) {
    if (marksStamp_ != rules.stamp) {
        const std::vector<AuditEntry> entries = co_await readAudit(workspace_);
        marks_.clear();
        for (const AuditEntry& entry : entries) {
            if (entry.version) {
                marks_.push_back({entry.at, *entry.version});
            } else if (entry.summary.starts_with("Blocked ") || entry.summary.starts_with("Unblocked ")) {
                marks_.push_back({entry.at, 0, entry.summary});
            }
        }
        marksStamp_ = rules.stamp;
    }
}

Task<> ChartReader::read(Charts& charts, const ChartQuery& query, const Survey& live, const Outlook& outlook,
                         const Headline& headline, const JournalCache& journal) {
    const RulesPtr& rules = live.inspection.rules;
    const Calendar& calendar = rules->calendar;
    const QDate today = calendar.dateAt(live.sample.at);
    std::tie(charts.from, charts.to) = query.range.at(live.sample.at, calendar);
    charts.spendFrom = calendar.startOf(today);
    charts.spendTo = calendar.startOf(today.addDays(1));
    charts.source = charts.spendSource = sourceOfRates(query, live);
    const bool isRecent = query.range.kind == TimeRange::Kind::Last
                              ? query.range.length <= 24h
                              : query.range.kind == TimeRange::Kind::Fixed && charts.from >= charts.spendFrom;
    if (charts.source == Source::Samples && !isRecent) {
        charts.spendSource = Source::Days;
    }

    co_await readSampled(charts, query, live);
    if (charts.spendSource != Source::Samples) {
        charts.spendDetail.clear();
    }
    if (charts.spendSource == Source::Samples) {
        charts.forecast = outlook.forecast(headline, charts.spendTo);
    } else if (charts.spendSource == Source::Journal) {
        addBinnedRates(charts, binCalls(journal, charts, rateWindow));
        addBinnedSpend(charts, binCalls(journal, charts, 0s));
        std::tie(charts.spendFrom, charts.spendTo) = std::pair(charts.from, charts.to);
    } else {
        const std::vector<UsageBin> bins = co_await periods_.read(workspace_, rules, query.subject, charts);
        addBinnedSpend(charts, bins);
        if (charts.source == Source::Days) {
            std::tie(charts.from, charts.to, charts.source) =
                std::tie(charts.spendFrom, charts.spendTo, charts.spendSource);
            addBinnedRates(charts, bins);
        }
    }
    if (query.needsJournal || charts.source == Source::Journal) {
        addJournalLines(charts, journal);
    }
    if (needsJournalFrom(query, live) && journal.knownFrom() > charts.from) {
        charts.journalBegins = journal.knownFrom();
    }
    addFocusedFill(charts, query.subject, live);
    nameTightestLimits(charts.fill, live.inspection);
    co_await readMarks(*rules);
    charts.marks = marks_;
}

} // namespace headgate
