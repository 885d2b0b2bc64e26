#include "core/client/batch_plan.h"

#include "core/client/prompt_file.h"
#include "core/client/results_file.h"
#include "core/gateway/call_plan.h"
#include "core/relay/api_request.h"

#include <QFileInfo>

namespace headgate {
namespace {

BatchEstimate estimateOf(const PromptRow& row, const ChatPrompt& defaults, const Policy& policy) {
    try {
        const ApiRequest request(row.body.toStdString(), *row.dialect);
        const CallOptions options{.priority = defaults.priority, .ceiling = defaults.maxCost};
        const CallPlan plan =
            planCall(policy, callerAs(policy, {Subject::Kind::User, row.user, defaults.service}), options,
                     request, Estimator(), 0);
        const Offer& first = plan.offers.front();
        BatchEstimate estimate{
            policy.models.find(first.model)->price.cost({first.input, first.expectedOutput})};
        for (const Offer& offer : plan.offers) { // A tier may pass the call on to a dearer model.
            estimate.most = std::max(estimate.most, offer.mostCost());
        }
        return estimate;
    } catch (const Error& error) {
        return {.refused = 1,
                .firstRefusal =
                    row.line > 0 ? fmt::format("Line {}: {}", row.line, error.what()) : error.what()};
    }
}

BatchEstimate estimateOf(const BatchPlan& plan, const std::vector<std::size_t>& due, const Policy& policy) {
    constexpr Money beyondCounting = Money::fromDollars(1'000'000'000);
    BatchEstimate sum;
    BatchEstimate one;
    std::string_view estimated;
    for (const std::size_t index : due) {
        const PromptRow& row = plan.prompts.rows[index];
        if (std::exchange(estimated, row.fingerprint) != row.fingerprint) {
            one = estimateOf(row, plan.order.defaults, policy);
        }
        sum.likely += one.likely;
        sum.most += one.most;
        if (sum.most > beyondCounting) {
            throw BadInput("This batch could cost more than {}; lower max_tokens.", beyondCounting.text());
        }
        if (sum.refused == 0) {
            sum.firstRefusal = one.firstRefusal;
        }
        sum.refused += one.refused;
    }
    return sum;
}

} // namespace

BatchPlanPtr planBatch(const BatchOrder& order, const PolicyPtr& policy) {
    auto plan = std::make_shared<BatchPlan>(BatchPlan{order});
    plan->prompts = order.file.isEmpty() ? repeatPrompt(order.prompt, order.times, order.defaults)
                                         : readPromptFile(order.file, order.defaults);
    if (!order.file.isEmpty() && QFileInfo(order.file) == QFileInfo(order.resultsPath)) {
        throw BadInput("The results cannot go into the file of prompts; choose another results file.");
    }
    plan->earlier = readResults(order.resultsPath, plan->prompts.rows);
    const std::vector<std::size_t> due = plan->earlier.due(order.resendsUnanswered);
    plan->due = std::ssize(due);
    if (policy) {
        plan->estimate = estimateOf(*plan, due, *policy);
    }
    return plan;
}

} // namespace headgate
