#include "core/monitor/routing.h"

#include "core/gateway/call_plan.h"

namespace headgate {

RoutingAnswer previewRouting(const Policy& policy, const RoutingQuestion& question) {
    Demand demand{.model = std::string(autoModel), .hasTools = question.hasTools, .prompt = question.prompt};
    demand.input.text.add(question.prompt);
    try {
        const CallPlan plan = planCall(policy, {.plan = question.plan}, {question.priority}, demand,
                                       Estimator(), question.budgetUsed);
        RoutingAnswer answer{plan.route,   plan.tier, {}, plan.outsidePlan, plan.offers.front().mostCost(),
                             plan.priority};
        answer.passedOver.insert(answer.passedOver.end(), plan.withoutOffer.begin(), plan.withoutOffer.end());
        for (const Offer& offer : plan.offers) {
            answer.models.push_back(offer.model);
        }
        return answer;
    } catch (const Error& error) {
        return {.refusal = error.what()};
    }
}

} // namespace headgate
