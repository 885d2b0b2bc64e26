#include "core/demo/past_samples.h"

#include "core/policy/calendar.h"

#include <algorithm>

namespace headgate {
namespace {

double amountIn(Unit unit, const Totals& used) {
    if (unit == Unit::Usd) {
        return static_cast<double>(used.spent.nanos());
    }
    return static_cast<double>(unit == Unit::Tokens ? used.tokens() : used.requests);
}

/// Under steady calls a window holds one period of them, and a token bucket stays full.
std::optional<double> steadyFill(const PastSamples::Tally& tally, Duration span) {
    std::optional<double> lowest;
    for (const Scope::Entry& entry : tally.scope.limits) {
        const Limit& limit = *entry.limit;
        double used = 0;
        if (limit.mode == Mode::Watch) {
            continue;
        }
        if (limit.algorithm == Algorithm::Calendar) {
            used = amountIn(limit.unit(), limit.per.length == 24h ? tally.today : tally.month);
        } else if (limit.algorithm != Algorithm::TokenBucket && limit.unit() != Unit::Concurrent) {
            used = amountIn(limit.unit(), tally.sinceSample) * toSeconds(limit.per.length) / toSeconds(span);
        }
        lowest = std::clamp(1 - used / static_cast<double>(limit.amount.count), 0.0, lowest.value_or(1));
    }
    return lowest;
}

} // namespace

std::vector<PastSamples::Tally*> PastSamples::talliesOf(const Caller& caller, const std::string& model) {
    std::vector<Tally*> found;
    for (const Subject& subject : {Subject(), Subject{Subject::Kind::Model, model},
                                   Subject{Subject::Kind::Team, caller.team}, caller.subject()}) {
        const std::string plan = subject.kind == Subject::Kind::User ? caller.plan : "";
        found.push_back(&tallies_.try_emplace(subject, scopeOf(policy_, subject, plan)).first->second);
    }
    return found;
}

void PastSamples::count(std::span<Tally* const> tallies, const Totals& used) {
    for (Tally* tally : tallies) {
        tally->month.add(used);
        tally->today.add(used);
        tally->sinceSample.add(used);
    }
}

void PastSamples::beginDay(QDate day) {
    day_ = dayName(day);
    for (auto& [subject, tally] : tallies_) {
        tally.month = day.day() == 1 ? Totals() : tally.month;
        tally.today = tally.sinceSample = {};
    }
}

Sample PastSamples::take(Instant at, Duration span) {
    Sample sample{.at = at, .day = day_, .listsAllUsers = true};
    for (auto& [subject, tally] : tallies_) {
        const std::optional<double> fill = steadyFill(tally, span);
        tally.sinceSample = {};
        if (subject.kind == Subject::Kind::Everyone) {
            sample.today = tally.today;
            sample.fill = fill;
        } else if (subject.kind == Subject::Kind::Team) {
            sample.groups.emplace_back(subject.key(), tally.today, fill);
        } else {
            (subject.kind == Subject::Kind::Model ? sample.models : sample.users)
                .emplace_back(subject.qualifiedName(), tally.today, fill);
        }
    }
    return sample;
}

} // namespace headgate
