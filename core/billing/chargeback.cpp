#include "core/billing/chargeback.h"

#include "core/limiter/usage_scan.h"

#include <algorithm>

namespace headgate {
namespace {

/// For each party, a line with a part for each of its models.
using Parties = std::map<Subject, StatementLine>;

void charge(Parties& parties, const Subject& party, const LedgerRow& row) {
    StatementLine& line = parties[party];
    const Subject model{Subject::Kind::Model, row.model};
    auto part = std::ranges::find(line.parts, model, &StatementLine::subject);
    if (part == line.parts.end()) {
        part = line.parts.insert(part, {model});
    }
    part->totals.add(row.totals);
    line.totals.add(row.totals);
}

void putDearestFirst(std::vector<StatementLine>& lines) {
    std::ranges::sort(lines, [](const StatementLine& one, const StatementLine& other) {
        return std::tie(other.totals.spent, one.subject) < std::tie(one.totals.spent, other.subject);
    });
}

StatementLine sumOfParties(Parties parties, const std::string& only) {
    StatementLine whole;
    whole.parts.reserve(parties.size());
    while (!parties.empty()) {
        auto party = parties.extract(parties.begin());
        party.mapped().subject = std::move(party.key());
        putDearestFirst(party.mapped().parts);
        whole.totals.add(party.mapped().totals);
        whole.parts.push_back(std::move(party.mapped()));
    }
    putDearestFirst(whole.parts);
    apportionCents(whole);
    if (only.empty()) {
        return whole;
    }
    // "42" alone names a service's customer only if it is nobody else's name.
    const auto shownName = [](const StatementLine& party) { return party.subject.shownName(); };
    const bool isWholeName = std::ranges::contains(whole.parts, only, shownName);
    StatementLine chosen;
    for (StatementLine& party : whole.parts) {
        if ((isWholeName ? shownName(party) : party.subject.name) == only) {
            chosen.totals.add(party.totals);
            chosen.amount += party.amount;
            chosen.parts.push_back(std::move(party));
        }
    }
    if (chosen.parts.size() > 1) {
        throw BadInput("Several services have a customer '{}'; write it like '{}'.", only,
                       shownName(chosen.parts.front()));
    }
    return chosen;
}

} // namespace

Task<Statement> drawUpStatement(Workspace& workspace, StatementQuery query) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Instant now = co_await workspace.askTime();
    const QDate today = rules->calendar.dateAt(now);
    if (!query.from.isValid() && !query.to.isValid()) {
        query.to = today.addDays(-today.day());
    }
    query.to = query.to.isValid() ? query.to : today;
    query.from = query.from.isValid() ? query.from : query.to.addDays(1 - query.to.day());
    if (query.from > query.to) {
        throw BadInput("The period starts on {}, after its end on {}; swap them.", dayName(query.from),
                       dayName(query.to));
    }
    const bool isByTeam = query.by == ChargedTo::Team;
    const UsageScan scan{isByTeam ? Book::Groups : Book::Subjects,
                         periodsBetween(query.from, query.to, today)};
    Parties charges;
    Parties tests;
    const std::set<std::size_t> thinned = co_await scanUsage(workspace, scan, [&](const UsageEntry& entry) {
        if (entry.row.totals.requests > 0) { // Refusals cost nothing.
            charge(entry.row.isTest ? tests : charges,
                   isByTeam ? Subject{Subject::Kind::Team, entry.nameBy(Dimension::Team)} : entry.owner,
                   entry.row);
        }
    });
    if (!thinned.empty()) {
        throw BadInput("Days by customer are kept for {} days, so {} is gone; choose whole months.",
                       userDaysKept, scan.periods.at(*thinned.begin()));
    }
    Statement statement{.query = query,
                        .workspace = workspace.address().name,
                        .timezone = rules->policy->timezone,
                        .madeAt = rules->calendar.dateTimeAt(now),
                        .isProvisional = query.to >= today,
                        .charges = sumOfParties(std::move(charges), query.only),
                        .tests = sumOfParties(std::move(tests), query.only)};
    if (!query.only.empty() && statement.charges.parts.empty() && statement.tests.parts.empty()) {
        throw BadInput("No {} named '{}' made a call in that period.", chargedToWords[query.by], query.only);
    }
    co_return statement;
}

} // namespace headgate
