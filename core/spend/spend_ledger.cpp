#include "core/spend/spend_ledger.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

using Purpose = SpendPlan::Purpose;

constexpr std::size_t entriesPerProgress = 4096;
constexpr std::size_t mostSpendersCompared = 1000;

void addUse(ModelUse& use, const PeriodRoles& roles, const Totals& totals) {
    if (roles.isEarlier) {
        use.earlier.add(totals);
    }
    if (roles.isCompared) {
        use.later.add(totals);
    }
    if (roles.comparedDay) {
        use.days.resize(std::max(use.days.size(), *roles.comparedDay + 1));
        use.days[*roles.comparedDay].requests += totals.requests;
        use.days[*roles.comparedDay].spent += totals.spent;
    }
}

/// A user who is missing from a day of which only the top spenders are left may still have spent on it.
void markUnknown(SpendNode& node, const std::set<std::size_t>& thinnedInComparison, bool areBarsThinned) {
    node.knowsChange = std::ranges::includes(node.comparedIn, thinnedInComparison);
    node.knowsBars =
        !areBarsThinned || std::ranges::fold_left(node.bars, Money(), std::plus()) >= node.totals.spent;
    for (SpendNode& child : node.children) {
        markUnknown(child, thinnedInComparison, areBarsThinned);
    }
}

} // namespace

SpendLedger::SpendLedger(Workspace& workspace, RulesPtr rules, const SpendReport& outline,
                         OnProgress onProgress)
    : workspace_(workspace), rules_(std::move(rules)), outline_(outline), blocks_(*rules_, outline.at),
      onProgress_(std::move(onProgress)) {}

Task<std::set<std::size_t>> SpendLedger::scan(const SpendPlan& plan, Book book, Accounts accounts,
                                              Visitor visit) {
    const SpendFilters& filters = outline_.query.filters;
    if (const auto user = filters.find(Dimension::User); user != filters.end()) {
        accounts = std::vector{rules_->lineage.keyOf(Subject::ofUser(user->second))};
    }
    onProgress_(0);
    std::size_t entries = 0;
    co_return co_await scanUsage(
        workspace_, {book, plan.periods, std::move(accounts)}, [&](const UsageEntry& entry) {
            if (++entries % entriesPerProgress == 0) {
                onProgress_(static_cast<double>(entry.period) / static_cast<double>(plan.periods.size()));
            }
            if (std::ranges::all_of(filters, [&](const auto& filter) {
                    return entry.nameBy(filter.first) == filter.second;
                })) {
                visit(entry, plan.roles[entry.period]);
            }
        });
}

Task<SpendNode> SpendLedger::rank(Book book, std::vector<Dimension> by, bool& lacksUsers) {
    SpendRanking ranking(std::move(by));
    const SpendPlan plan(outline_, Purpose::Ranking, book);
    const std::set<std::size_t> thinned = co_await scan(
        plan, book, {}, [&](const UsageEntry& entry, const PeriodRoles&) { ranking.add(entry); });
    lacksUsers = lacksUsers || !thinned.empty();
    co_return ranking.tree();
}

Task<SpendLedger::Overview> SpendLedger::readOverview(Book book, std::vector<Dimension> by) {
    Overview overview{.earlierOfBars = std::vector<Money>(outline_.bars.size())};
    overview.root = co_await rank(book, by, overview.lacksUsers);
    const SpendPlan plan(outline_, Purpose::Total, book);
    const std::set<std::size_t> thinned =
        co_await scan(plan, book, {}, [&](const UsageEntry& entry, const PeriodRoles& roles) {
            const LedgerRow& row = entry.row;
            const bool isBlocked = roles.pastDay && blocks_.stop(entry);
            forEachNodeOf(overview.root, by, entry,
                          [&](SpendNode& node, std::size_t) { node.add(roles, row.totals, isBlocked); });
            for (const std::size_t bar : roles.earlierOfBars) {
                overview.earlierOfBars[bar] += row.totals.spent;
            }
            if (roles.isInPeriod) {
                overview.cachedByModel[row.model] += row.totals.cached;
            }
            if (roles.isInComparison() || roles.comparedDay) {
                addUse(overview.teams[*row.team].models[row.model], roles, row.totals);
            }
        });
    overview.lacksUsers = overview.lacksUsers || plan.anyHas(thinned, &PeriodRoles::isEarlier);
    if (book != Book::Subjects) {
        co_await forgetBlockedUsers(overview.root, std::move(by));
    }
    co_return overview;
}

// The groups do not tell users apart, so what the blocked have spent is taken out of their past again. A
// user's rows have no tag or relay, and so are taken only from the rows above those.
Task<> SpendLedger::forgetBlockedUsers(SpendNode& root, std::vector<Dimension> by) {
    std::vector<std::string> blocked;
    for (const Subject& subject : blocks_.subjects()) {
        if (subject.kind == Subject::Kind::User) {
            blocked.push_back(rules_->lineage.keyOf(subject));
        }
    }
    const auto isPaired = [](Dimension dimension) { return arePaired(Dimension::User, dimension); };
    by.erase(std::ranges::find_if_not(by, isPaired), by.end());
    const SpendPlan plan(outline_, Purpose::Forecast, Book::Subjects);
    co_await scan(
        plan, Book::Subjects, std::move(blocked), [&](const UsageEntry& entry, const PeriodRoles& roles) {
            LedgerRow inGroups = entry.row;
            inGroups.key.clear();
            forEachNodeOf(root, by, entry, [&](SpendNode& node, std::size_t) {
                node.past.add(*roles.pastDay, -entry.row.totals.spent.nanos(), blocks_.stop(inGroups));
            });
        });
}

// A key's calls may be in the account of any user.
SpendLedger::Accounts SpendLedger::accountsOf(const SpendNode& root) const {
    const std::vector<Dimension>& by = outline_.query.by;
    if (by.front() == Dimension::Key || !std::ranges::contains(by, Dimension::User)) {
        return std::nullopt;
    }
    std::set<std::string> keys;
    for (const SpendNode& row : root.children) {
        for (const SpendNode& user :
             by.front() == Dimension::User ? std::span(&row, 1) : std::span(row.children)) {
            keys.insert(rules_->lineage.keyOf(Subject::ofUser(user.name)));
        }
    }
    return std::vector(std::from_range, keys);
}

Task<> SpendLedger::readUsers(Overview& overview, std::size_t depth) {
    const std::vector<Dimension>& by = outline_.query.by;
    SpendNode root = co_await rank(Book::Subjects, by, overview.lacksUsers);
    const SpendPlan plan(outline_, Purpose::Rows, Book::Subjects);
    std::set<std::size_t> thinned = co_await scan(
        plan, Book::Subjects, accountsOf(root), [&](const UsageEntry& entry, const PeriodRoles& roles) {
            const bool isBlocked = roles.pastDay && blocks_.stop(entry);
            forEachNodeOf(root, by, entry, [&](SpendNode& node, std::size_t) {
                node.add(roles, entry.row.totals, isBlocked);
                if (roles.isInComparison()) {
                    node.comparedIn.insert(entry.period);
                }
            });
        });
    const bool areBarsThinned =
        std::ranges::any_of(thinned, [&](std::size_t period) { return plan.roles[period].bar.has_value(); });
    std::erase_if(thinned, [&](std::size_t period) { return !plan.roles[period].isInComparison(); });
    overview.lacksUsers = overview.lacksUsers || areBarsThinned || !thinned.empty();
    markUnknown(root, thinned, areBarsThinned);
    graft(overview.root, std::move(root), depth);
}

// A day's ranking goes with its ledger, so the months' are asked too.
Task<std::vector<std::string>> SpendLedger::topSpenders() {
    std::set<std::string> periods;
    for (const DaySpan& span : {outline_.compared, *outline_.earlier}) {
        for (QDate day = span.first; day <= span.last; day = day.addDays(1)) {
            periods.insert(monthName(day));
            if (span.days() <= 2) {
                periods.insert(dayName(day));
            }
        }
    }
    const LedgerView ledger = co_await LedgerView::open(workspace_);
    std::set<std::string> keys;
    for (const std::string& period : periods) {
        keys.insert_range(co_await ledger.topSpenders(period, mostSpendersCompared / periods.size()));
    }
    co_return std::vector(std::from_range, keys);
}

Task<Comparison> SpendLedger::readComparison(std::map<std::string, Spender> teams) {
    Comparison comparison{.firstDay = outline_.compared.first};
    std::map<std::string, Spender> users;
    std::map<std::string, Spender> usersByTeam;
    const auto isPaired = [](Dimension dimension) { return arePaired(Dimension::User, dimension); };
    if (std::ranges::all_of(outline_.query.filters | std::views::keys, isPaired)) {
        const SpendPlan plan(outline_, Purpose::Causes, Book::Subjects);
        std::vector<std::string> accounts = co_await topSpenders();
        std::vector<bool> hasRows(plan.periods.size());
        const std::set<std::size_t> thinned =
            co_await scan(plan, Book::Subjects, std::move(accounts),
                          [&](const UsageEntry& entry, const PeriodRoles& roles) {
                              Spender& user = users[entry.owner.qualifiedName()];
                              user.team = *entry.row.team;
                              addUse(user.models[entry.row.model], roles, entry.row.totals);
                              addUse(usersByTeam[user.team].models[entry.row.model], roles, entry.row.totals);
                              hasRows[entry.period] = true;
                          });
        comparison.knowsAllEarlierUsers = !plan.anyHas(thinned, &PeriodRoles::isEarlier);
        // With a day of no users at all, each would seem to have changed.
        if (std::ranges::any_of(thinned, [&](std::size_t period) {
                return !hasRows[period] && plan.roles[period].isInComparison();
            })) {
            users.clear();
            usersByTeam.clear();
        }
    }
    for (const auto& [name, named] : usersByTeam) {
        for (const auto& [model, use] : named.models) {
            teams[name].models[model].add(use, -1);
        }
    }
    for (auto& [name, team] : teams) {
        comparison.spenders.emplace_back("", name, std::move(team.models));
    }
    for (auto& [name, user] : users) {
        comparison.spenders.emplace_back(name, user.team, std::move(user.models));
    }
    co_return comparison;
}

} // namespace headgate
