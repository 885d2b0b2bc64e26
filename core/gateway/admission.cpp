#include "core/gateway/admission.h"

#include "core/limiter/inspection.h"

#include <QScopeGuard>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t longestTag = 40;

} // namespace

Admission::Admission(CallContext& context, Exchange& exchange, const Demand& demand,
                     std::string_view endpoint)
    : context_(context), limiter_(context.limiter), exchange_(exchange), demand_(demand),
      request_{.id = limiter_.newCallId()}, story_{.asked = demand.model,
                                                   .endpoint = std::string(endpoint),
                                                   .cap = demand.cap,
                                                   .choices = demand.choices} {}

Task<bool> Admission::enter() {
    std::optional<ApiError> refusal;
    try {
        co_await route();
        const std::string_view tag = exchange_.request().headers["x-headgate-test"].substr(0, longestTag);
        place_.emplace(limiter_.waitingRoom(), co_await boost::asio::this_coro::executor,
                       request_.caller.user, plan_.priority, std::string(tag));
        const Arrange asPlanned;
        co_await waitForHold(plan_.patience, asPlanned);
        co_return true;
    } catch (const ApiError& error) {
        refusal = error;
    }
    co_await refuse(*refusal);
    co_return false;
}

// Works from the rules as last loaded. Redis rejects an admission made under old ones, but an objection
// raised here would never get that far, so the rules are checked before it stands.
Task<> Admission::route() {
    while (true) {
        request_.rules = limiter_.workspace().rules();
        plan_.offers.clear(); // They were made under other rules, and a retry must not fall back on them.
        std::exception_ptr objection;
        try {
            co_await plan();
            co_return;
        } catch (const ApiError&) {
            objection = std::current_exception();
        } catch (const BadInput&) {
            objection = std::current_exception();
        }
        if (!limiter_.letsCallsThrough()) {
            co_await limiter_.workspace().loadRules();
        }
        if (limiter_.workspace().rules() == request_.rules) {
            std::rethrow_exception(objection);
        }
    }
}

Task<> Admission::plan() {
    const Policy& policy = *request_.rules->policy;
    const Headers& headers = exchange_.request().headers;
    const Credential credential = co_await context_.authenticate(exchange_);
    request_.keyExpiresAt = credential.key.expiresAt;
    story_.fromTestClient = credential.isConsole || !headers["x-headgate-test"].empty();
    story_.policyVersion = request_.rules->version;

    Caller caller = identifyCaller(policy, credential, headers, demand_.user);
    if (credential.isConsole) {
        caller = co_await standInFor(limiter_.workspace(), policy, caller.user);
    }
    story_.service = caller.service;
    story_.givenPlan = caller.givenPlan;
    request_.caller = std::move(caller);
    const CallTerms terms = CallTerms::of(headers);
    story_.ceiling = terms.ceiling;
    story_.maxWait = terms.maxWait;
    refuseIfBlocked(*request_.rules, limiter_.workspace().now(), request_.caller);
    double used = 0;
    if (dependsOnBudget(policy, demand_) && !limiter_.letsCallsThrough()) {
        used = co_await budgetUsedBy(limiter_.workspace(), request_.rules->policy, request_.caller);
    }
    plan_ = planCall(policy, request_.caller, terms, demand_, context_.estimator, used);
    obeyBlocksOnModels();

    request_.priority = story_.priority = plan_.priority;
    request_.route = plan_.routeText;
    story_.tier = plan_.tier;
    story_.route = plan_.route;
    story_.inputLikely = plan_.offers.front().input;
    story_.inputAtMost = demand_.inputAtMost(*policy.models.find(plan_.offers.front().model));
}

void Admission::obeyBlocksOnModels() {
    offer_ = plan_.offers.front(); // A refusal is booked to it.
    dropBlockedModels(*request_.rules, limiter_.workspace().now(), plan_.offers);
}

std::optional<ApiError> Admission::cutUnder(const Rules& rules) const {
    std::vector<Scope> scopes = scopesOf(*request_.rules->policy, request_.caller);
    scopes.push_back({{Subject::Kind::Model, offer_.model}});
    for (const Scope& scope : scopes) {
        if (const Block* block = rules.blockOn(scope.subject, limiter_.workspace().now());
            block != nullptr && block->cutsStreams) {
            return ApiError::blocked(scope.subject, *block);
        }
    }
    return std::nullopt;
}

// A hold of the admit API is a record in Redis, so there is none to be had without that.
Task<Verdict> Admission::admitUnlessRedisIsAway() {
    const auto goesUnchecked = [this] { return !request_.receipt && limiter_.letsCallsThrough(); };
    request_.isUnchecked = false;
    try {
        if (!goesUnchecked()) {
            co_return co_await limiter_.admit(request_, &*place_);
        }
    } catch (const RedisError&) {
        if (!goesUnchecked()) {
            throw;
        }
    }
    request_.isUnchecked = true;
    const Verdict unchecked{.kind = Verdict::Kind::Admitted,
                            .held = request_.offers.empty() ? Money() : mostCostOf(request_.offers.front())};
    co_return unchecked;
}

// Returns whether it was admitted. If it is no longer offered anywhere, that is thrown.
Task<bool> Admission::ask(const Arrange& arrange) {
    while (true) {
        request_.offers = arrange ? arrange(plan_.offers) : plan_.offers;
        if (request_.offers.empty()) {
            throw ApiError(502, "relay_failed", "No model is left to try.");
        }
        if (demand_.isFree) {
            offer_ = std::exchange(request_.offers, {}).front();
        }
        verdict_ = co_await admitUnlessRedisIsAway();
        if (verdict_.kind != Verdict::Kind::StaleRules) {
            break;
        }
        co_await limiter_.workspace().loadRules();
        co_await route();
    }
    if (verdict_.kind == Verdict::Kind::KeyExpired) {
        throw ApiError::expiredKey();
    }
    if (!demand_.isFree) {
        offer_ = request_.offers.at(verdict_.offer);
        offer_.cap = verdict_.bindingCap.value_or(offer_.cap);
    }
    co_return verdict_.kind == Verdict::Kind::Admitted || verdict_.kind == Verdict::Kind::Repeated;
}

Task<> Admission::waitForHold(Duration patience, const Arrange& arrange) {
    const Stopwatch waiting;
    const Duration waitedBefore = story_.waited;
    exchange_.onInterrupt = [this] { place_->interrupt(); };
    const auto leave = qScopeGuard([this] {
        exchange_.onInterrupt = nullptr;
        place_->leave();
    });
    while (true) {
        if (!place_->isBehindOthers() || waiting.elapsed() >= patience) {
            if (const bool admitted = co_await ask(arrange); admitted) {
                place_->useTurn();
                co_return;
            }
            story_.limit = verdict_.obstacle.text();
            if (verdict_.kind == Verdict::Kind::TooLarge ||
                verdict_.obstacle.wait >= patience - waiting.elapsed() || !place_->hasRoom()) {
                throw ApiError::refusal(verdict_, limiter_.workspace().now());
            }
            place_->join(verdict_, request_.offers);
        }
        if (!exchange_.callerLeft() && !exchange_.serverIsStopping()) {
            co_await place_->wait(patience - waiting.elapsed());
        }
        story_.waited = waitedBefore + waiting.elapsed();
        if (exchange_.callerLeft()) {
            throw ApiError(499, "caller_left", "The caller left while the call was waiting.");
        }
        if (exchange_.serverIsStopping()) {
            throw ApiError(503, "gateway_stopping",
                           "The gateway is stopping, and has not sent the call; send it again.");
        }
        if (request_.rules != limiter_.workspace().rules()) {
            co_await route();
        }
    }
}

Task<bool> Admission::tryAgain(Duration patience, Arrange arrange) {
    try {
        co_await waitForHold(patience, arrange);
        co_return true;
    } catch (const Error&) {
        co_return false; // The caller gets the relay's own error, which is the cause.
    }
}

Task<bool> Admission::reenter(const Retries& retries) {
    const auto arranged = [this, &retries](bool withFailed) -> Arrange {
        return [this, &retries, withFailed](const std::vector<Offer>& offers) {
            return retries.arrange(offers, *request_.rules->policy, withFailed);
        };
    };
    const auto timeLeft = [&] {
        return std::min(retries.timeLeft().value_or(0s),
                        story_.maxWait.value_or(Retries::longest) - story_.waited);
    };
    request_.firstTried = request_.firstTried.value_or(offer_.model);
    if (const bool moved = co_await tryAgain(0s, arranged(false)); moved) {
        co_return true;
    }
    const Duration backoff = retries.backoff();
    if (backoff >= timeLeft() || arranged(true)(plan_.offers).empty() || exchange_.callerLeft() ||
        exchange_.serverIsStopping()) {
        co_return false;
    }
    const Stopwatch resting;
    exchange_.onInterrupt = [this] { place_->interrupt(); };
    co_await place_->rest(backoff);
    exchange_.onInterrupt = nullptr;
    story_.waited += resting.elapsed();
    if (exchange_.callerLeft() || exchange_.serverIsStopping()) {
        co_return false;
    }
    co_return co_await tryAgain(timeLeft(), arranged(true));
}

Task<> Admission::refuse(const ApiError& error) {
    story_.status = error.status;
    story_.errorCode = error.code;
    if (!request_.caller.user.empty() && !demand_.isFree) {
        context_.metrics.count(offer_.model, {Outcome::Refused}, Money(), story_);
        co_await limiter_.book(request_, Outcome::Refused, offer_.model, story_);
    }
    const Response response = error.response(vendorOf(exchange_), ownHeaders());
    co_await exchange_.respond(response);
}

std::optional<TokenCount> Admission::bindingCap() const {
    const bool binds = verdict_.bindingCap || (plan_.hasCeiling && offer_.atWorst.perCapToken > Money());
    return binds ? std::optional(offer_.cap) : std::nullopt;
}

std::string Admission::upstreamName() const {
    if (plan_.tier.empty() && demand_.model != offer_.model) {
        return demand_.model; // An alias.
    }
    return model().upstreamName.empty() ? offer_.model : model().upstreamName;
}

Headers Admission::ownHeaders() const {
    Headers headers;
    headers.add("x-headgate-call-id", request_.id);
    headers.add("x-headgate-wait-ms", std::to_string(toMilliseconds(story_.waited)));
    return headers;
}

Headers Admission::headers() const {
    Headers headers = ownHeaders();
    headers.add("x-headgate-model", offer_.model);
    if (bindingCap() && bindingCap() != demand_.cap) {
        headers.add("x-headgate-max-output", std::to_string(offer_.cap));
    }
    if (!story_.setbacks.empty()) {
        headers.add("x-headgate-tries", std::to_string(story_.setbacks.size() + 1));
    }
    if (verdict_.requests) {
        addRateHeaders(headers, Unit::Requests, *verdict_.requests);
    }
    if (verdict_.tokens) {
        addRateHeaders(headers, Unit::Tokens, *verdict_.tokens);
    }
    return headers;
}

} // namespace headgate
