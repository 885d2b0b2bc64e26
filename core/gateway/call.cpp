#include "core/gateway/call.h"

#include "core/gateway/forwarding.h"
#include "core/limiter/inspection.h"

#include <QScopeGuard>

namespace headgate {

Task<> Call::run() {
    co_await context_.authenticate(exchange_);
    const ChatRequest request(co_await exchange_.readBody());
    admission_.id = limiter_.newCallId();
    story_.asked = request.model;

    std::optional<ApiError> refusal;
    Verdict verdict;
    try {
        verdict = co_await admit(request);
    } catch (const ApiError& error) {
        refusal = error;
    }
    if (refusal) {
        co_await refuse(*refusal);
    } else if (exchange_.callerLeft()) {
        co_await limiter_.cancel(admission_);
    } else {
        co_await forwardAndSettle(request, verdict);
    }
}

Task<Credential> CallContext::authenticate(const Exchange& exchange) {
    if (exchange.apiKey().empty()) {
        throw ApiError(401, "invalid_api_key",
                       "This gateway needs a Headgate key; send it as 'Authorization: Bearer KEY'.");
    }
    const std::string hash = hashOfSecret(exchange.apiKey());
    if (hash == consoleKeyHash) {
        co_return Credential{.key = {.user = "console"}, .isConsole = true};
    }
    std::optional<ClientKey> key = co_await limiter.authenticate(hash);
    if (!key) {
        throw ApiError(
            401, "invalid_api_key",
            "This key is unknown here, or was revoked; make one with 'headgatectl keys create USER'.");
    }
    co_return Credential{std::move(*key)};
}

// Works from the rules as last loaded. Redis rejects an admission made under old ones, but an objection
// raised here would never get that far, so the rules are checked before it stands.
Task<> Call::route(const ChatRequest& request) {
    while (true) {
        admission_.rules = limiter_.workspace().rules();
        const Policy& policy = *admission_.rules->policy;
        const Credential credential = co_await context_.authenticate(exchange_);
        admission_.keyExpiresAt = credential.key.expiresAt;
        story_.fromTestClient =
            credential.isConsole || !exchange_.request().headers["x-headgate-test"].empty();
        story_.policyVersion = admission_.rules->version;

        std::exception_ptr objection;
        try {
            admission_.caller = identifyCaller(policy, credential, exchange_.request().headers, request.user);
            if (credential.isConsole) { // It stands in for the user, and so takes the plan last given for it.
                std::vector<Subject> user(1, {Subject::Kind::User, admission_.caller.user});
                const Inspection known = co_await inspect(limiter_.workspace(), std::move(user));
                admission_.caller =
                    callerFor(policy, admission_.caller.user, known.subjects.front().givenPlan);
            }
            double used = 0;
            if (dependsOnBudget(policy, request)) {
                used = co_await budgetUsed();
            }
            plan_ = planCall(policy, admission_.caller, exchange_.request().headers, request, used);
            admission_.offers = plan_.offers;
            story_.tier = plan_.tier;
            story_.route = plan_.route;
            story_.priority = plan_.priority;
            co_return;
        } catch (const ApiError&) {
            objection = std::current_exception();
        } catch (const BadInput&) {
            objection = std::current_exception();
        }
        if (const RulesPtr latest = co_await limiter_.workspace().loadRules(); latest == admission_.rules) {
            std::rethrow_exception(objection);
        }
    }
}

Task<double> Call::budgetUsed() {
    std::vector<Subject> subjects;
    for (const Scope& scope : scopesOf(*admission_.rules->policy, admission_.caller)) {
        subjects.push_back(scope.subject);
    }
    const Inspection inspection = co_await inspect(limiter_.workspace(), std::move(subjects));
    double most = 0;
    for (const SubjectReading& subject : inspection.subjects) {
        for (const BucketReading& bucket : subject.buckets) {
            if (bucket.limit.unit() == Unit::Usd && bucket.limit.mode == Mode::Enforce &&
                bucket.limit.model.empty()) {
                most = std::max(most, bucket.shareOf(bucket.used));
            }
        }
    }
    co_return most;
}

Task<Verdict> Call::admit(const ChatRequest& request) {
    co_await route(request);
    const Stopwatch sinceArrival;
    Alarm alarm(co_await boost::asio::this_coro::executor);
    WaitingRoom::Place place(limiter_.waitingRoom(), plan_.priority, alarm);
    exchange_.onInterrupt = [&alarm] { alarm.ring(); };
    const auto stopListening = qScopeGuard([this] { exchange_.onInterrupt = nullptr; });
    while (true) {
        Verdict verdict = co_await limiter_.admit(admission_);
        if (verdict.kind == Verdict::Kind::StaleRules) {
            co_await limiter_.workspace().loadRules();
            co_await route(request);
            continue;
        }
        if (verdict.kind == Verdict::Kind::KeyExpired) {
            throw ApiError::expiredKey();
        }
        model_ = admission_.offers.at(verdict.offer).model;
        if (verdict.kind == Verdict::Kind::Admitted) {
            co_return verdict;
        }
        story_.limit = verdict.obstacle.text();
        const Duration patience = plan_.patience - sinceArrival.elapsed();
        if (verdict.kind == Verdict::Kind::TooLarge || verdict.obstacle.wait >= patience ||
            !place.hasRoom()) {
            throw ApiError::refusal(verdict, limiter_.workspace().now());
        }
        co_await place.waitFor(verdict, admission_.offers, patience);
        story_.waited = sinceArrival.elapsed();
        if (exchange_.callerLeft()) {
            throw ApiError(499, "caller_left", "The caller left while the call was waiting.");
        }
    }
}

Task<> Call::forwardAndSettle(const ChatRequest& request, const Verdict& verdict) {
    const Model& model = *admission_.rules->policy->models.find(model_);
    Offer offer = admission_.offers.at(verdict.offer);
    offer.cap = verdict.bindingCap.value_or(offer.cap);
    const bool capBinds = verdict.bindingCap || (plan_.hasCeiling && offer.perCapToken > Money());

    Headers headers = ownHeaders();
    headers.add("x-headgate-model", model_);
    if (capBinds && offer.cap != request.cap()) {
        headers.add("x-headgate-max-output", std::to_string(offer.cap));
    }
    if (verdict.requests) {
        addRateHeaders(headers, Unit::Requests, *verdict.requests);
    }
    if (verdict.tokens) {
        addRateHeaders(headers, Unit::Tokens, *verdict.tokens);
    }
    const bool namesAlias = plan_.tier.empty() && request.model != model_;
    const std::string& ownName = model.upstreamName.empty() ? model_ : model.upstreamName;
    std::string body = request.bodyFor(model, namesAlias ? request.model : ownName,
                                       capBinds ? std::optional(offer.cap) : std::nullopt);
    const auto relay = context_.relays.find(model.relay);

    Forwarding forwarding(exchange_, request, std::move(headers));
    co_await forwarding.run(relay == context_.relays.end() ? nullptr : &relay->second, model, std::move(body),
                            context_.relayTimeout);

    const Bill bill = forwarding.bill(model, offer);
    story_.limitsChecked = verdict.limitsChecked;
    forwarding.addTo(story_);
    co_await limiter_.settle(admission_, verdict.offer, bill, story_);
    co_await forwarding.finish(bill);
}

Task<> Call::refuse(const ApiError& error) {
    story_.status = error.status;
    story_.errorCode = error.code;
    if (!admission_.caller.user.empty()) {
        co_await limiter_.bookRefusal(admission_, model_, story_);
    }
    const Response response = error.response(ownHeaders());
    co_await exchange_.respond(response);
}

Headers Call::ownHeaders() const {
    Headers headers;
    headers.add("x-headgate-call-id", admission_.id);
    headers.add("x-headgate-wait-ms", std::to_string(toMilliseconds(story_.waited)));
    return headers;
}

} // namespace headgate
