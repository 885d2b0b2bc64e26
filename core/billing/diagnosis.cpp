#include "core/billing/diagnosis.h"

#include "core/billing/billed_rates.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace headgate {
namespace {

Money nearestMoney(double dollars) {
    constexpr double mostDollars = 1e7; // So that 13 months of such parts cannot overflow.
    return Money::fromNanos(
        std::llround(std::clamp(dollars, -mostDollars, mostDollars) * Money::nanosPerDollar));
}

std::string adviceOn(LikelyCause cause) {
    switch (cause) {
    case LikelyCause::Outside:
        return "The provider billed more than the gateway sent. Look for another application that has a key "
               "to "
               "this account; no budget covers it.";
    case LikelyCause::PriceOrOutside:
        return "The provider billed more than was booked, and no other day shows whether the price is right. "
               "The usage export, which has tokens, tells the two apart.";
    case LikelyCause::Unconfirmed:
        return "Calls whose usage never came are booked at their likely cost, and were billed at another or "
               "not "
               "at all.";
    case LikelyCause::Estimated:
        return "The relay's report or the policy's price was incomplete for some calls, so they were "
               "estimated.";
    case LikelyCause::Midnight:
        return "The days agree when taken together. The ledger books a call to the day on which it was "
               "admitted.";
    case LikelyCause::PartOfDay:
        return "The export seems to have only part of this day. Download it again once the day is over.";
    case LikelyCause::NotBilled:
        return "More was booked than this file has. It may cover only some keys or projects, or these calls "
               "went "
               "to another account.";
    case LikelyCause::NoModel:
        return "The provider's tools, storage or credits, beside the fees that were booked. A model's price "
               "can "
               "have fees for its tools.";
    case LikelyCause::NotRecorded:
        return "The ledger does not have these days by UTC: it keeps 13 months, and release 0.1 kept none.";
    default:
        return {};
    }
}

class Diagnosis {
public:
    explicit Diagnosis(ModelDays& model) : model_(model), file_(model.file) {
        for (ReconciledRow& row : model.rows) {
            row.differs = !figuresAgree(row);
        }
        if (file_.hasMoney) {
            findBilledRates();
        }
    }

    std::vector<Discrepancy> run() {
        std::map<LikelyCause, Discrepancy> byCause;
        for (ReconciledRow& row : model_.rows) {
            explain(row);
            for (const auto& [cause, part] : row.causes) {
                Discrepancy& found = byCause.try_emplace(cause, cause, row.model).first->second;
                found.days.push_back(row.day);
                found.amount += part;
            }
        }
        for (auto& [cause, found] : byCause) {
            found.advice = adviceOn(cause);
            if (cause == LikelyCause::Price || cause == LikelyCause::ListPrice) {
                adviseOnPrice(found);
            }
        }
        return byCause | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
    }

private:
    static Billed billedIn(const ReconciledRow& row) { return row.billed.value_or(Billed()); }

    double slackOf(const ReconciledRow& row) const {
        return file_.rounding.dollars() * static_cast<double>(billedIn(row).rows);
    }

    static bool tokensAgree(const ReconciledRow& row) {
        const Usage billed = billedIn(row).tokens;
        return agree(static_cast<double>(billed.input), static_cast<double>(row.booked.input)) &&
               agree(static_cast<double>(billed.output), static_cast<double>(row.booked.output));
    }

    bool figuresAgree(const ReconciledRow& row) const {
        return (!file_.hasTokens || tokensAgree(row)) &&
               (!file_.hasMoney ||
                agree(billedIn(row).usd.dollars(), row.booked.spent.dollars(), slackOf(row)));
    }

    bool mayBePartial(QDate day) const {
        return day >= model_.today || (file_.listsCalls && (day == file_.firstDay || day == file_.lastDay));
    }

    std::vector<const ReconciledRow*> explainedBy(const Rates& rates) const {
        std::vector<const ReconciledRow*> explained;
        for (const ReconciledRow& row : model_.rows) {
            if (row.differs && row.booked.tokens() > 0 && explains(rates, row, file_.rounding)) {
                explained.push_back(&row);
            }
        }
        return explained;
    }

    /// Rates that were taken from one day explain that day whatever its cause. They count if they explain
    /// another, or if the input's rate or the output's is right, since other calls would have raised both.
    bool isBorneOut(const Rates& implied, std::span<const ReconciledRow* const> days) const {
        const Rates& booked = model_.price->rates;
        const auto agreesOnADay = [&](auto isWanted) {
            return std::ranges::any_of(model_.rows, [&](const ReconciledRow& row) {
                return !row.differs && row.booked.spent > Money() && isWanted(row.day);
            });
        };
        // A price that was right before these days and after them did not change for them.
        const bool isPassing = agreesOnADay([&](QDate day) { return day < days.front()->day; }) &&
                               agreesOnADay([&](QDate day) { return day > days.back()->day; });
        return (days.size() > 1 && !isPassing) ||
               (implied.input == booked.input) != (implied.output == booked.output);
    }

    // Of the policy's rates, the catalogue's and those that each day implies, the first that explain most
    // days.
    void findBilledRates() {
        std::size_t mostDays = 0;
        const auto consider = [&](const Rates& rates, std::size_t days) {
            if (days > mostDays) {
                mostDays = days;
                billedRates_ = rates;
            }
        };
        for (const Price* known : {model_.price, model_.listPrice}) {
            if (known != nullptr) {
                consider(known->rates, explainedBy(known->rates).size());
            }
        }
        if (model_.price == nullptr) {
            return;
        }
        const auto impliedBy = [&](std::span<const ReconciledRow* const> rows) {
            return impliedRates(rows, model_.price->rates, file_.rounding);
        };
        for (const ReconciledRow& row : model_.rows) {
            const bool isSure = row.booked.unconfirmed == Money() && row.booked.estimated == Money();
            if (!row.differs || !row.billed || !isSure) {
                continue;
            }
            if (const std::optional<Rates> rough = impliedBy(std::array{&row})) {
                const std::vector<const ReconciledRow*> days = explainedBy(*rough);
                if (const std::optional<Rates> rates = impliedBy(days); rates && isBorneOut(*rates, days)) {
                    consider(*rates, days.size());
                }
            }
        }
    }

    /// The best guess at what the provider charges.
    Rates likeliestRates() const {
        const Price* known = model_.price != nullptr ? model_.price : model_.listPrice;
        return billedRates_.value_or(known != nullptr ? known->rates : Rates());
    }

    /// What the tokens that were billed and not booked would cost; below zero for the other way round.
    double dollarsOfExtraTokens(const ReconciledRow& row) const {
        const double billed = dollarsFor(billedIn(row).tokens, likeliestRates());
        const double share = billed > 0 ? 1 - dollarsFor(usageOf(row.booked), likeliestRates()) / billed : 0;
        if (file_.hasMoney && billed > 0) { // At the prices that the file shows.
            return billedIn(row).usd.dollars() * share;
        }
        return billed - dollarsFor(usageOf(row.booked), likeliestRates());
    }

    /// The part of billed less booked that is a matter of price.
    double partOfPrice(const ReconciledRow& row) const {
        const double booked = row.booked.spent.dollars();
        const double billed = billedIn(row).usd.dollars();
        if (!file_.hasMoney || !row.billed || row.booked.tokens() == 0) {
            return 0;
        }
        double due = booked;
        if (file_.hasTokens) {
            due = tokensAgree(row) ? billed : billed - dollarsOfExtraTokens(row);
        } else if (billedRates_) {
            due = explains(*billedRates_, row, file_.rounding) ? billed : dollarsAt(row, *billedRates_);
        }
        const bool isShown = !file_.hasTokens || tokensAgree(row) || isPriceWrongOnAnotherDay();
        return isShown && !agree(due, booked, slackOf(row)) ? due - booked : 0;
    }

    bool isPriceWrongOnAnotherDay() const {
        return std::ranges::any_of(model_.rows,
                                   [](const ReconciledRow& row) { return row.differs && tokensAgree(row); });
    }

    bool cancelsWithNeighbour(const ReconciledRow& row) const {
        return std::ranges::any_of(model_.rows, [&](const ReconciledRow& other) {
            if (!other.differs || std::abs(other.day.daysTo(row.day)) != 1) {
                return false;
            }
            ReconciledRow both{.billed = billedIn(row), .booked = row.booked};
            *both.billed += billedIn(other);
            both.booked.add(other.booked);
            return figuresAgree(both);
        });
    }

    bool isPriceKnownRight() const {
        return file_.hasTokens || billedRates_ ||
               (model_.price != nullptr && model_.listPrice != nullptr && !isOffListPrice({1, 1})) ||
               std::ranges::any_of(model_.rows, [](const ReconciledRow& row) {
                   return !row.differs && row.booked.spent > Money();
               });
    }

    bool isOffListPrice(const Usage& tokens) const {
        return model_.price != nullptr && model_.listPrice != nullptr && !model_.price->stated &&
               !agree(dollarsFor(tokens, model_.price->rates), dollarsFor(tokens, model_.listPrice->rates));
    }

    /// `gap` is billed less booked, with the price put right.
    LikelyCause causeOfGap(const ReconciledRow& row, double gap) const {
        const Totals& booked = row.booked;
        const Usage billed = billedIn(row).tokens;
        const bool isOverbilled = gap == 0 ? billed.input + billed.output > booked.tokens() : gap > 0;
        const auto couldBe = [&](Money unsure) {
            return unsure > Money() && std::abs(gap) <= 2 * unsure.dollars();
        };
        if (booked == Totals() && model_.unrecorded.contains(row.day)) {
            return LikelyCause::NotRecorded;
        }
        if (couldBe(booked.unconfirmed) || couldBe(booked.estimated)) {
            return couldBe(booked.unconfirmed) ? LikelyCause::Unconfirmed : LikelyCause::Estimated;
        }
        if (cancelsWithNeighbour(row)) {
            return LikelyCause::Midnight;
        }
        if (!isOverbilled) {
            return mayBePartial(row.day) ? LikelyCause::PartOfDay : LikelyCause::NotBilled;
        }
        if (model_.areFees) {
            return LikelyCause::NoModel;
        }
        return booked.requests == 0 || isPriceKnownRight() ? LikelyCause::Outside
                                                           : LikelyCause::PriceOrOutside;
    }

    void explain(ReconciledRow& row) const {
        if (const Usage tokens = usageOf(row.booked);
            !file_.hasMoney && row.billed && isOffListPrice(tokens)) {
            row.causes.emplace_back(LikelyCause::ListPrice,
                                    nearestMoney(dollarsFor(tokens, model_.listPrice->rates) -
                                                 dollarsFor(tokens, model_.price->rates)));
        }
        if (!row.differs) {
            return;
        }
        const double difference = (billedIn(row).usd - row.booked.spent).dollars();
        const double ofPrice = partOfPrice(row);
        const Money gap = file_.hasMoney ? nearestMoney(difference) - nearestMoney(ofPrice)
                                         : nearestMoney(dollarsOfExtraTokens(row));
        if (ofPrice != 0) {
            row.causes.emplace_back(LikelyCause::Price, nearestMoney(ofPrice));
        }
        if (ofPrice == 0 || std::abs(gap.nanos()) > 1) {
            row.causes.emplace_back(causeOfGap(row, gap.dollars()), gap);
        }
    }

    void adviseOnPrice(Discrepancy& found) const {
        const std::optional<Rates> rates =
            found.cause == LikelyCause::Price ? billedRates_ : model_.listPrice->rates;
        if (model_.price == nullptr) {
            found.advice = "The same calls were billed at another price than was booked.";
            return;
        }
        Price corrected = *model_.price;
        const std::string booked = Tariff{corrected.rates}.text();
        if (rates == corrected.rates) {
            found.advice =
                fmt::format("The bill fits the policy's standard price as it is now, {}. These calls "
                            "were booked at an earlier or another one.",
                            booked);
            return;
        }
        if (rates) {
            corrected.rates = *rates;
            found.advice =
                fmt::format(found.cause == LikelyCause::Price
                                ? fmt::runtime("The bill fits {}. The policy has {}.")
                                : fmt::runtime("The catalogue has {}. The policy has {}. This file has "
                                               "no money; the cost export shows which was billed."),
                            Tariff{*rates}.text(), booked);
        } else {
            corrected.stated = true;
            found.advice = fmt::format("The tokens agree and their cost does not. The policy has {}; with "
                                       "'stated: true' the relay's own figure for each call is booked.",
                                       booked);
        }
        if (corrected != *model_.price) {
            corrected.applyMultiples();
            found.correctedPrice = corrected;
        }
    }

    ModelDays& model_;
    const ProviderExport& file_;
    std::optional<Rates> billedRates_; ///< Those that explain days which the booked prices do not.
};

} // namespace

std::vector<Discrepancy> diagnose(ModelDays& model) {
    return Diagnosis(model).run();
}

} // namespace headgate
