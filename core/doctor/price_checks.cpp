#include "core/doctor/price_checks.h"

#include "core/policy/catalogue.h"

#include <cmath>

namespace headgate {
namespace {

constexpr int daysThatPricesLast = 120;
constexpr std::size_t mostModelsNamed = 8;
constexpr double toleratedShare = 0.01; // Relays round what they state.

struct StatedTotals {
    std::int64_t calls = 0;
    Money stated;
    Money booked;
};

Finding differenceFinding(const Catalogue& catalogue, Policy policy) {
    std::vector<std::string> differing;
    std::size_t listed = 0;
    for (const PriceFinding& finding : catalogue.updateAll(policy)) {
        listed += finding.after ? 1U : 0U;
        if (finding.after && finding.after != finding.before) {
            differing.push_back(finding.model);
        }
    }
    if (differing.empty()) {
        return {Finding::Level::Ok, "prices",
                fmt::format("None differs from the catalogue of {}, which has {} of the policy's {} models.",
                            catalogue.dateText(), listed, policy.models.size())};
    }
    if (const std::size_t count = differing.size(); count > mostModelsNamed) {
        differing.resize(mostModelsNamed);
        differing.push_back(fmt::format("and {} more", count - mostModelsNamed));
    }
    return {Finding::Level::Warning, "prices",
            fmt::format("Models whose prices differ from the catalogue of {}: {}.", catalogue.dateText(),
                        joined(differing)),
            "If your relay charges the makers' prices, see the differences with 'headgatectl policy "
            "import-prices'."};
}

} // namespace

std::vector<Finding> comparePrices(const Policy& policy, QDate today) {
    const Catalogue& catalogue = Catalogue::builtIn();
    std::vector<Finding> findings{differenceFinding(catalogue, policy)};
    if (const auto days = catalogue.date().daysTo(today); days > daysThatPricesLast) {
        findings.push_back(
            {Finding::Level::Warning, "prices",
             fmt::format("The catalogue is {} days old, so it may lack new models and prices.", days),
             "Upgrade Headgate, or import a newer list with 'headgatectl policy import-prices FILE'."});
    }
    return findings;
}

std::vector<Finding> compareStatedCosts(const Policy& policy, const std::vector<CallRecord>& calls) {
    std::map<std::string, StatedTotals> byModel;
    for (const CallRecord& call : calls) {
        const Model* model = policy.models.find(call.model);
        if (call.story.statedCost && model != nullptr && !model->price.stated) {
            StatedTotals& totals = byModel[call.model];
            ++totals.calls;
            totals.stated += *call.story.statedCost;
            totals.booked += call.cost;
        }
    }
    std::vector<Finding> findings;
    for (const auto& [model, totals] : byModel) {
        if (std::abs((totals.stated - totals.booked).dollars()) > totals.stated.dollars() * toleratedShare) {
            findings.push_back(
                {Finding::Level::Warning, "prices",
                 fmt::format("The relay of {} stated {} for recent calls ({}), but {} was booked.", model,
                             totals.stated.text(), totals.calls, totals.booked.text()),
                 "Correct its price, or add 'stated: true' to it to book what the relay states."});
        }
    }
    return findings;
}

} // namespace headgate
