#include "core/monitor/binned.h"

#include <algorithm>

namespace headgate {
namespace {

using Trace = JournalCache::Trace;

constexpr std::int64_t binsPerChart = 120;

std::vector<UsageBin> evenBins(const JournalCache& journal, const Charts& charts, Duration lead) {
    const Duration width = std::max<Duration>(
        std::chrono::ceil<std::chrono::seconds>((charts.to - charts.from) / binsPerChart), 1s);
    const Instant start = std::max(charts.from - lead, journal.knownFrom());
    std::vector<UsageBin> bins;
    // Aligned to the clock, so that the lines do not shimmer as they move.
    for (Instant from = start; from < charts.to; from = bins.back().to) {
        bins.push_back({from, std::min(from + width - from.time_since_epoch() % width, charts.to)});
    }
    return bins;
}

template <typename Visitor>
void eachTrace(const JournalCache& journal, const std::vector<UsageBin>& bins, Visitor visit) {
    for (const Trace& trace : journal.traces()) {
        const auto bin = std::ranges::lower_bound(bins, trace.endedAt, {}, &UsageBin::to);
        if (bin != bins.end() && trace.endedAt >= bin->from) {
            visit(trace, static_cast<std::size_t>(bin - bins.begin()));
        }
    }
}

/// In order of name. An empty name stands for all the others, and comes last.
std::vector<std::optional<std::string>> leadingNames(const std::vector<UsageBin>& bins) {
    std::map<std::string, Totals> sums;
    Totals all;
    for (const UsageBin& bin : bins) {
        all.add(bin.all);
        for (const auto& [name, totals] : bin.byName) {
            sums[name].add(totals);
        }
    }
    const auto share = [](std::int64_t part, std::int64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    std::vector<std::pair<double, std::string>> ranked;
    for (const auto& [name, sum] : sums) {
        if (sum.requests > 0) {
            ranked.emplace_back(
                std::max(share(sum.requests, all.requests), share(sum.spent.nanos(), all.spent.nanos())),
                name);
        }
    }
    std::ranges::sort(ranked, std::greater());
    ranked.resize(std::min(ranked.size(), Charts::mostLines));
    std::vector<std::optional<std::string>> names;
    for (const auto& entry : ranked) {
        names.emplace_back(entry.second);
        all.add(sums[entry.second], -1);
    }
    std::ranges::sort(names);
    if (all.requests > 0) {
        names.emplace_back();
    }
    return names;
}

Totals shareOf(const UsageBin& bin, const std::string& name) {
    const auto found = bin.byName.find(name);
    return found == bin.byName.end() ? Totals() : found->second;
}

Totals shareOfOthers(const UsageBin& bin, const std::vector<std::optional<std::string>>& names) {
    Totals rest = bin.all;
    for (const std::optional<std::string>& name : names) {
        if (name) {
            rest.add(shareOf(bin, *name), -1);
        }
    }
    return rest;
}

/// A line for each leading name. `trace` gets the running totals, of which the first is zero.
template <typename Tracer>
ChartLines linesOf(const std::vector<UsageBin>& bins, ChartLine::Kind kind, Tracer trace) {
    const std::vector<std::optional<std::string>> names = leadingNames(bins);
    ChartLines lines;
    for (const std::optional<std::string>& name : names) {
        std::vector<Totals> running(1);
        for (const UsageBin& bin : bins) {
            Totals sum = running.back();
            sum.add(name ? shareOf(bin, *name) : shareOfOthers(bin, names));
            running.push_back(sum);
        }
        lines.push_back({name ? kind : ChartLine::Kind::Other, name.value_or(""), {}, trace(running)});
    }
    return lines;
}

/// Each point looks back for a minute, or for its own bin if that is longer.
template <typename Value>
std::vector<ChartPoint> trailingPoints(const std::vector<UsageBin>& bins, const std::vector<Totals>& running,
                                       Value valueOf) {
    std::vector<ChartPoint> points;
    for (std::size_t last = 0, first = 0; last < bins.size(); ++last) {
        while (first < last && bins[last].to - bins[first + 1].from >= rateWindow) {
            ++first;
        }
        const double minutes = std::max(toSeconds(bins[last].to - bins[first].from) / 60, 1.0);
        const std::optional<double> value =
            valueOf(Totals(running[last + 1]).add(running[first], -1), minutes);
        if (bins[last].to - bins[last].from > 12h ||
            bins.size() == 1) { // A period's average holds all through it.
            points.push_back({bins[last].from, value});
        }
        points.push_back({bins[last].to, value});
    }
    return points;
}

template <typename Value>
ChartLines trailingLines(const std::vector<UsageBin>& bins, ChartLine::Kind kind, Value valueOf) {
    return linesOf(bins, kind, [&](const std::vector<Totals>& running) {
        return trailingPoints(bins, running, valueOf);
    });
}

std::optional<double> requestsPerMinute(const Totals& used, double minutes) {
    return static_cast<double>(used.requests) / minutes;
}

ChartLine::Kind kindOf(const Charts& charts) {
    constexpr std::array kinds{ChartLine::Kind::Model, ChartLine::Kind::User, ChartLine::Kind::Team};
    return kinds.at(static_cast<std::size_t>(charts.grouping));
}

} // namespace

std::vector<UsageBin> binCalls(const JournalCache& journal, const Charts& charts, Duration lead) {
    std::vector<UsageBin> bins = evenBins(journal, charts, lead);
    eachTrace(journal, bins, [&](const Trace& trace, std::size_t index) {
        bins[index].all.add(trace.totals);
        const std::array names{trace.model, trace.user, trace.team};
        if (const std::string& name = *names.at(static_cast<std::size_t>(charts.grouping)); !name.empty()) {
            bins[index].byName[name].add(trace.totals);
        }
    });
    return bins;
}

void addBinnedRates(Charts& charts, const std::vector<UsageBin>& bins) {
    charts.requests = trailingLines(bins, kindOf(charts), requestsPerMinute);
    charts.tokens = trailingLines(bins, kindOf(charts), [](const Totals& used, double minutes) {
        return std::optional(static_cast<double>(used.tokens()) / minutes);
    });
    charts.spendRate = trailingLines(bins, kindOf(charts), [](const Totals& used, double minutes) {
        return std::optional(used.spent.dollars() / minutes);
    });
    std::vector<Totals> running(1);
    for (const UsageBin& bin : bins) {
        running.push_back(Totals(running.back()).add(bin.all));
    }
    charts.turnedAway.points = trailingPoints(bins, running, [](const Totals& used, double minutes) {
        return std::optional(static_cast<double>(used.refused + used.failed) / minutes);
    });
    charts.callCost =
        trailingLines(bins, kindOf(charts), [](const Totals& used, double) { return costPerCall(used); });
}

void addBinnedSpend(Charts& charts, const std::vector<UsageBin>& bins) {
    charts.spend = linesOf(bins, kindOf(charts), [&](const std::vector<Totals>& running) {
        std::vector<ChartPoint> points{{bins.front().from, 0}};
        for (std::size_t index = 0; index < bins.size(); ++index) {
            points.push_back({bins[index].to, running[index + 1].spent.dollars()});
        }
        return points;
    });
}

void addJournalLines(Charts& charts, const JournalCache& journal) {
    std::vector<UsageBin> refusals = evenBins(journal, charts, rateWindow);
    std::vector<std::vector<Duration>> latencies(refusals.size());
    std::map<std::string_view, std::vector<Duration>> byModel;
    eachTrace(journal, refusals, [&](const Trace& trace, std::size_t index) {
        if (trace.refusedBy != nullptr) {
            ++refusals[index].all.requests;
            ++refusals[index].byName[*trace.refusedBy].requests;
        } else if (trace.latency) {
            latencies[index].push_back(*trace.latency);
            byModel[*trace.model].push_back(*trace.latency);
        }
    });
    charts.refusals = trailingLines(refusals, ChartLine::Kind::Figure, requestsPerMinute);
    for (auto& [model, all] : byModel) {
        charts.latencyByModel.emplace(model, Latency::of(std::move(all)));
    }
    if (byModel.empty()) {
        return;
    }
    charts.latency = {
        {ChartLine::Kind::Figure, "p50"}, {ChartLine::Kind::Figure, "p90"}, {ChartLine::Kind::Figure, "p99"}};
    for (std::size_t index = 0; index < latencies.size(); ++index) {
        if (!latencies[index].empty()) {
            const auto [median, p90, p99] = Latency::of(std::move(latencies[index]));
            for (auto line = charts.latency.begin(); const Duration value : {median, p90, p99}) {
                (line++)->points.push_back({refusals[index].to, toSeconds(value)});
            }
        }
    }
}

} // namespace headgate
