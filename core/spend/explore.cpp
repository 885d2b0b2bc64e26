#include "core/spend/explore.h"

#include "core/spend/spend_ledger.h"
#include "core/spend/spend_outlook.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

Money savedByCache(const std::map<std::string, TokenCount>& cachedByModel, const Policy& policy) {
    constexpr double tokensPerRate = 1e6;
    double nanos = 0;
    for (const auto& [name, cached] : cachedByModel) {
        if (const Model* model = policy.models.find(name)) {
            const Rates& rates = model->price.rates;
            const Money saving = rates.input - rates.cachedInput.value_or(rates.input);
            nanos += static_cast<double>(cached) * static_cast<double>(saving.nanos()) / tokensPerRate;
        }
    }
    return Money::fromNanos(std::llround(nanos));
}

/// Reads from the coarsest book to the finest, so that the first figures do not wait for the users.
class Exploration {
public:
    Exploration(Workspace& workspace, RulesPtr rules, SpendReport outline, SpendObserver observer)
        : workspace_(workspace), rules_(std::move(rules)), outline_(std::move(outline)),
          observer_(std::move(observer)), ledger_(workspace, rules_, outline_, [this](double share) {
              if (observer_.onProgress) {
                  observer_.onProgress(share);
              }
          }) {}

    Task<SpendReport> run() {
        const SpendQuery& query = outline_.query;
        co_await outlook_.read(workspace_, rules_, outline_);
        if (observer_.onStage &&
            bookFor({std::from_range, query.filters | std::views::keys}) == Book::Totals) {
            overview_ = co_await ledger_.readOverview(Book::Totals, {});
            co_await announce(SpendReport::Stage::Totals);
        }
        const auto firstOfUsers = std::ranges::find_if(
            query.by, [](Dimension dimension) { return bookFor({dimension}) == Book::Subjects; });
        const std::vector<Dimension> groups(query.by.begin(), firstOfUsers);
        overview_ = co_await ledger_.readOverview(filteredBook(query.filters), groups);
        co_await announce(SpendReport::Stage::Groups);
        if (outline_.earlier && overview_.root.earlier.requests > 0) {
            const Comparison comparison = co_await ledger_.readComparison(std::move(overview_.teams));
            causes_ = findCauses(comparison, *rules_->policy);
        }
        if (groups != query.by) {
            co_await announce(SpendReport::Stage::Causes);
            co_await ledger_.readUsers(overview_, groups.size());
        }
        co_return co_await report(SpendReport::Stage::Whole);
    }

private:
    Task<> announce(SpendReport::Stage stage) {
        if (observer_.onStage) {
            observer_.onStage(co_await report(stage));
        }
    }

    Task<SpendReport> report(SpendReport::Stage stage) {
        SpendReport made = outline_;
        made.stage = stage;
        for (const auto& [bar, earlier] : std::views::zip(made.bars, overview_.earlierOfBars)) {
            bar.earlier = bar.earlier ? std::optional(earlier) : std::nullopt;
        }
        made.savedByCache = savedByCache(overview_.cachedByModel, *rules_->policy);
        made.causes = causes_;
        if (overview_.lacksUsers) {
            made.note =
                fmt::format("After {} days only each day's top spenders are kept, and after {} none. Whole "
                            "months have every user.",
                            userDaysKept, topDaysKept);
        }
        co_await outlook_.fillIn(workspace_, made, overview_.root);
        co_return made;
    }

    Workspace& workspace_;
    RulesPtr rules_;
    SpendReport outline_;
    SpendObserver observer_;
    SpendLedger ledger_;
    SpendOutlook outlook_;
    SpendLedger::Overview overview_;
    std::vector<Cause> causes_;
};

} // namespace

Task<SpendReport> exploreSpend(Workspace& workspace, SpendQuery query, SpendObserver observer) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Instant now = co_await workspace.askTime();
    Exploration exploration(workspace, rules, outlineReport(query, rules->calendar, now),
                            std::move(observer));
    co_return co_await exploration.run();
}

} // namespace headgate
