#include "core/gateway/hold_size.h"

#include <algorithm>

namespace headgate {
namespace {

using Role = OtherModel::Role;

constexpr TokenCount leastValidCap = 16;
constexpr TokenCount leastOwnCap = 256;
constexpr TokenCount usualCap = 4096;
constexpr TokenCount usualCapWithReasoning = 16'384;
constexpr TokenCount leastLoweredCap = 8192;
constexpr std::int64_t sharesOfBudget = 10;
constexpr TokenCount leastSlackCounted = 2000;
constexpr std::int64_t slackShares = 20;

/// Sums stop here: far above any budget, and far below an overflow.
constexpr Money beyondAnyBudget = Money::fromDollars(100'000'000);

Money multiple(Money amount, std::int64_t count) {
    return count > 0 && amount.nanos() > beyondAnyBudget.nanos() / count
               ? beyondAnyBudget
               : Money::fromNanos(amount.nanos() * count);
}

/// How many tokens of the cap `money` pays for after the input. Negative if it does not pay for the input.
TokenCount capPaidBy(Money money, const Offer::Cost& cost) {
    if (money < cost.input) {
        return -1;
    }
    return cost.perCapToken == Money() ? mostTokensPerCall
                                       : (money - cost.input).nanos() / cost.perCapToken.nanos();
}

Money fullAmountOf(const Limit& limit) {
    Money most = limit.burst.value_or(limit.amount).money();
    for (const ScheduleEntry& entry : limit.schedule) {
        most = std::max(most, entry.amount.money());
    }
    return most;
}

Money freeIn(const Budget& budget) {
    const BudgetReport report = budget.report.value_or(BudgetReport{.unspent = fullAmountOf(*budget.limit)});
    return std::max(report.unspent - std::max(report.held, budget.ownHeld), Money());
}

/// The most that a call can cost if its input, with all that the relay adds, is so long.
Offer::Cost costWith(TokenCount input, const Candidate& candidate, const Demand& demand,
                     const HoldRules& holdRules) {
    Surcharges surcharges = demand.surcharges;
    for (const std::string& variant : candidate.habits.unaskedVariants) {
        if (!std::ranges::contains(surcharges.variants, variant)) {
            surcharges.variants.push_back(variant);
        }
    }
    ToolUses uses;
    for (const HostedTool& tool : demand.hostedTools) {
        uses[tool.name] += tool.uses;
    }
    const auto costAt = [&](const Model& model, std::int64_t choices) {
        const Price dearest = model.price.dearestFor(input, surcharges);
        return Offer::Cost{dearest.cost({.input = input}) + model.price.feesFor(uses),
                           dearest.cost({.output = choices})};
    };

    const std::int64_t choices = demand.hasOutput ? demand.choices : 0;
    Offer::Cost cost = costAt(*candidate.target.model, choices);
    Offer::Cost added;
    for (const auto& [asked, name, model] : holdRules.others) {
        const Offer::Cost own = costAt(*model, choices);
        if (asked->role == Role::Alternative) {
            cost = {std::max(cost.input, own.input), std::max(cost.perCapToken, own.perCapToken)};
        } else if (asked->role == Role::Fallback && !asked->cap) {
            added = {added.input + own.input, added.perCapToken + own.perCapToken};
        } else {
            const Money output = multiple(own.perCapToken, asked->cap.value_or(usualCapWithReasoning));
            added.input += multiple(own.input + output, asked->uses);
        }
        added.input = std::min(added.input, beyondAnyBudget);
    }
    return {cost.input + added.input, cost.perCapToken + added.perCapToken};
}

struct CapChoice {
    TokenCount tokens = 0;
    CapReason reason = CapReason::None;

    void lowerTo(TokenCount most, CapReason why) {
        if (most < tokens) {
            *this = {most, why};
        }
    }
};

const Offer::Cost& costUnder(const Budget& budget, const Offer& offer) {
    return budget.limit->hold == HoldBasis::Estimate ? offer.asEstimated : offer.atWorst;
}

CapChoice namedCap(const Candidate& candidate, const Demand& demand, const Offer& offer) {
    CapChoice cap{*demand.cap};
    for (const Budget& budget : candidate.budgets) {
        if (budget.report) {
            cap.lowerTo(std::max(capPaidBy(budget.report->unspent, costUnder(budget, offer)),
                                 leastCap(demand, *demand.cap)),
                        CapReason::BudgetLeft);
        }
    }
    return cap;
}

CapChoice ownCap(const Candidate& candidate, const Demand& demand, const Offer& offer) {
    const Model& model = *candidate.target.model;
    const InputEstimate& input = candidate.input;
    const bool reasons = candidate.habits.reasons || demand.asksForReasoning;
    const TokenCount usual =
        std::max(reasons ? usualCapWithReasoning : usualCap, demand.capMustExceed + usualCap);

    CapChoice cap{std::max(model.maxOutput.value_or(usual), demand.capMustExceed + 1),
                  CapReason::ModelOutput};
    const TokenCount least = leastCap(demand, cap.tokens);
    const auto fit = [&](std::optional<TokenCount> room, CapReason reason) {
        if (room) { // Neither a loose bound on the input nor a high guess must leave the reply no room.
            cap.lowerTo(std::max({*room - input.atMost - input.allowance, (*room - input.likely) / 2,
                                  std::min(usual, *room / 8), least}),
                        reason);
        }
    };
    fit(model.maxInput, CapReason::Window);
    fit(candidate.tokenLimit, CapReason::TokenLimit);
    cap.lowerTo(std::max(candidate.habits.largestCap.value_or(cap.tokens), least), CapReason::Relay);

    for (const Budget& budget : candidate.budgets) {
        const Offer::Cost& cost = costUnder(budget, offer);
        const std::int64_t shares =
            sharesOfBudget * (1 + std::max(budget.ownCalls, budget.report ? budget.report->calls : 0));
        const Money share = Money::fromNanos(freeIn(budget).nanos() / shares);
        cap.lowerTo(std::max(capPaidBy(share, {{}, cost.perCapToken}), usual), CapReason::BudgetShare);
        if (budget.report) {
            cap.lowerTo(std::max(capPaidBy(budget.report->unspent, cost), least), CapReason::BudgetLeft);
        }
    }
    return cap;
}

} // namespace

void Candidate::take(const std::vector<BudgetReport>& reports) {
    for (Budget& budget : budgets) {
        if (const auto found = std::ranges::find(reports, budget.key, &BudgetReport::key);
            found != reports.end()) {
            budget.report = *found;
        }
    }
}

TokenCount leastCap(const Demand& demand, TokenCount cap) {
    if (!demand.cap) {
        return std::min(cap, demand.capMustExceed + leastOwnCap);
    }
    return demand.budgetMayLowerCap
               ? std::min(cap, std::max(leastLoweredCap, demand.capMustExceed + usualCap))
               : cap;
}

std::optional<Offer> offerFor(const Candidate& candidate, const Demand& demand, const HoldRules& holdRules) {
    const InputEstimate& input = candidate.input;
    const TokenCount likely = std::min(input.likely, input.atMost);
    Offer offer{.model = candidate.target.name,
                .input = likely,
                .atWorst = costWith(input.atMost + input.allowance, candidate, demand, holdRules),
                .asEstimated = costWith(likely, candidate, demand, holdRules),
                .inputAtLeast = std::min(input.atLeast, likely)};

    CapChoice cap;
    if (demand.hasOutput) {
        cap = demand.cap ? namedCap(candidate, demand, offer) : ownCap(candidate, demand, offer);
    }
    const TokenCount allowed = capPaidBy(holdRules.ceiling.value_or(largestBudget), offer.atWorst);
    const TokenCount leastValid = std::max(leastValidCap, demand.capMustExceed + 1);
    if (allowed < (holdRules.ceiling ? std::min(cap.tokens, leastValid) : cap.tokens)) {
        return std::nullopt;
    }
    cap.lowerTo(allowed, CapReason::Ceiling);

    const bool hasBudget = !candidate.budgets.empty();
    offer.cap = cap.tokens;
    offer.capBinds = (hasBudget || holdRules.ceiling) && offer.atWorst.perCapToken > Money();
    offer.capReason = offer.capBinds ? cap.reason : CapReason::None;
    offer.expectedOutput = std::min(offer.cap, candidate.habits.usualOutput) * demand.choices;
    offer.holdsEstimate = hasBudget && std::ranges::all_of(candidate.budgets, [](const Budget& budget) {
                              return budget.limit->hold == HoldBasis::Estimate;
                          });
    const bool capCanMove = demand.hasOutput && (!demand.cap || leastCap(demand, *demand.cap) < *demand.cap);
    offer.wantsBudgets = hasBudget && (capCanMove || hasSlack(input));

    const Price& price = candidate.target.model->price;
    offer.likelyCost =
        price.feesFor({}) + price.cost(input.likelyUsage(offer.expectedOutput), demand.surcharges.variants);
    return offer;
}

bool hasSlack(const InputEstimate& input) {
    return input.basis != InputBasis::Counted && input.atMost - input.likely >= leastSlackCounted;
}

bool isWorthCounting(const Candidate& candidate, const Offer* offer) {
    const auto isSpent = [](const Budget& budget) {
        return budget.report && budget.report->unspent <= Money();
    };
    if (!hasSlack(candidate.input) || std::ranges::any_of(candidate.budgets, isSpent)) {
        return false;
    }
    return offer == nullptr || offer->capReason == CapReason::Ceiling ||
           std::ranges::any_of(candidate.budgets, [&](const Budget& budget) {
               const Money slack = costUnder(budget, *offer).input - offer->asEstimated.input;
               return multiple(slack, slackShares) > freeIn(budget);
           });
}

std::string adviceToFit(const Candidate& candidate, const Demand& demand, const HoldRules& holdRules,
                        Money room) {
    const InputEstimate& input = candidate.input;
    const Offer::Cost cost = costWith(input.atMost + input.allowance, candidate, demand, holdRules);
    const TokenCount paidFor = capPaidBy(room, cost);
    if (demand.hasOutput && paidFor >= leastValidCap) {
        return demand.capMustExceed >= paidFor
                   ? fmt::format("lower the thinking budget and max_tokens to at most {}", paidFor)
                   : fmt::format("set max_tokens to at most {}", paidFor);
    }
    Demand plain{.surcharges = demand.surcharges, .hasOutput = demand.hasOutput, .choices = demand.choices};
    const auto fitsWith = [&](TokenCount tokens) {
        return capPaidBy(room, costWith(tokens, candidate, plain, {})) >=
               (demand.hasOutput ? leastValidCap : 0);
    };
    if ((!demand.hostedTools.empty() || !holdRules.others.empty()) && fitsWith(input.atMost)) {
        return "leave out the other models and the tools that the relay runs, or lower their max_uses";
    }
    if (input.basis == InputBasis::Window && fitsWith(input.atLeast)) {
        return "some of its input has no known size, so it holds the model's whole window: send that as "
               "text, or as "
               "a PDF in the body";
    }
    return fitsWith(leastOwnCap) ? "shorten the prompt" : "";
}

} // namespace headgate
