#include "core/gateway/call.h"

namespace headgate {
namespace {

// Below this, a call that no limit held back shows as not having waited.
constexpr Duration leastNoticedDelay = 20ms;

} // namespace

Call::Call(CallContext& shared, Exchange& served, Credential proven, const Demand& asked,
           std::string_view endpoint)
    : context(shared), exchange(served), credential(std::move(proven)), demand(asked),
      request{.id = shared.limiter.newCallId()}, story{.asked = asked.model,
                                                       .endpoint = std::string(endpoint),
                                                       .cap = asked.cap,
                                                       .choices = asked.choices} {}

void Call::choose(const Offer& chosen) {
    offer = chosen;
    held = offer.held();
    const InputEstimate& input = candidate().input;
    story.inputLikely = offer.input;
    story.inputAtMost = input.atMost;
    story.inputBasis = input.basis;
    story.allowance = input.allowance;
    lowerCap(offer.cap, offer.capReason);
}

void Call::lowerCap(TokenCount cap, CapReason reason) {
    offer.cap = cap;
    story.capReason = offer.capReason = reason;
    story.chosenCap = reason == CapReason::None ? std::nullopt : std::optional(cap);
}

void Call::noteWaitSoFar() {
    const Duration total = age();
    story.waited = total - story.waited >= leastNoticedDelay ? total : story.waited;
}

void Call::noteWaitForBooking() {
    story.waited += redisRoundTrip >= leastNoticedDelay ? redisRoundTrip : 0s;
}

BillBasis Call::billBasis() const {
    const auto& [target, habits, input, budgets, tokenLimit] = candidate();
    const bool isCapped = offer.capBinds || demand.cap;
    BillBasis basis{.price = &target.model->price,
                    .upstreamName = target.upstreamName,
                    .others = plan.holdRules.others,
                    .variants = demand.surcharges.variants,
                    .input = input,
                    .hasOutput = demand.hasOutput,
                    .usualOutput = offer.expectedOutput,
                    .hiddenTokensPerSecond =
                        habits.reasons || demand.asksForReasoning ? habits.tokensPerSecond : 0,
                    .mostOutput = isCapped ? std::optional(offer.cap * demand.choices) : std::nullopt,
                    .held = held};
    for (const HostedTool& tool : demand.hostedTools) {
        if (tool.alwaysRuns) {
            basis.certainUses[tool.name] = tool.uses;
        }
    }
    return basis;
}

Headers Call::ownHeaders() const {
    Headers headers;
    headers.add("x-headgate-call-id", request.id);
    headers.add("x-headgate-wait-ms", std::to_string(toMilliseconds(story.waited)));
    return headers;
}

Headers Call::headers() const {
    Headers headers = ownHeaders();
    headers.add("x-headgate-model", offer.model);
    if (story.chosenCap) {
        headers.add("x-headgate-max-output", std::to_string(*story.chosenCap));
    }
    if (!story.setbacks.empty()) {
        headers.add("x-headgate-tries", std::to_string(story.setbacks.size() + 1));
    }
    if (verdict.requests) {
        addRateHeaders(headers, Unit::Requests, *verdict.requests);
    }
    if (verdict.tokens) {
        addRateHeaders(headers, Unit::Tokens, *verdict.tokens);
    }
    return headers;
}

std::optional<ApiError> Call::cutUnder(const Rules& rules) const {
    std::vector<Scope> scopes = scopesOf(policy(), request.caller);
    scopes.push_back({{Subject::Kind::Model, offer.model}});
    for (const Scope& scope : scopes) {
        // The subject may have been renamed since the call was admitted.
        const Subject subject = rules.lineage.subjectOf(request.rules->lineage.keyOf(scope.subject));
        if (const Block* block = rules.blockOn(subject, context.limiter.workspace().now());
            block != nullptr && block->cutsStreams) {
            return ApiError::blocked(subject, *block);
        }
    }
    return std::nullopt;
}

Task<> Call::bookFailure(const std::string& model) {
    story.total = age();
    context.metrics.count(model, {Outcome::Failed}, Money(), story);
    return context.limiter.book(request, Outcome::Failed, model, story);
}

Task<> Call::refuse(const ApiError& error) {
    story.status = error.status;
    story.errorCode = error.code;
    story.total = age();
    if (!request.caller.user.empty() && !demand.isFree) {
        context.metrics.count(offer.model, {Outcome::Refused}, Money(), story);
        co_await context.limiter.book(request, Outcome::Refused, offer.model, story);
    }
    const Response response = error.response(vendorOf(exchange), ownHeaders());
    co_await exchange.respond(response);
}

} // namespace headgate
