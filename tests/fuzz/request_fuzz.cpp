#include "core/gateway/api_error.h"
#include "core/gateway/call_plan.h"
#include "core/limiter/receipt.h"
#include "core/policy/policy_file.h"
#include "core/relay/api_request.h"
#include "core/relay/own_requests.h"
#include "tests/fuzz/fuzz.h"

// What callers send.
namespace headgate::test {
namespace {

void plan(const Demand& asked) {
    Demand demand = asked;
    static const Policy policy = readPolicy(starterPolicyText()).policy;
    demand.model = autoModel;
    attempt<ApiError>([&] {
        for (const Offer& offer : planCall(policy, {"alice"}, {}, demand, Estimator(), 0).offers) {
            require(offer.input >= 0 && offer.cap >= 0 && offer.mostCost() >= Money(), "no hold is negative");
        }
    });
}

} // namespace

void feed(const std::string& input) {
    for (const Dialect& dialect : dialects) {
        std::optional<ApiRequest> request;
        attempt([&] { request.emplace(input, dialect); });
        if (request) {
            plan(*request);
            const std::optional<EditedJson> changed = request->changedFor({"other", 7});
            const ApiRequest passedOn(changed ? changed->text() : request->body, dialect);
            require(passedOn.model == "other" && passedOn.prompt == request->prompt,
                    "the relay gets the same prompt");
            require(!passedOn.hasOutput || passedOn.isFree || passedOn.cap <= 7, "the relay gets the cap");
        }
    }
    attempt([&] { plan(AdmitBody(input)); });
    attempt([&] {
        require(Price{{{dearestRate, dearestRate}}}.cost(SettleBody(input).report.usage.value_or(Usage())) >=
                    Money(),
                "no bill is negative");
    });
    HoldToken::parse(input);
    for (const char* name : {"x-priority", "x-headgate-max-wait", "x-headgate-max-cost"}) {
        Headers headers;
        headers.add(name, input);
        attempt([&] { CallOptions::of(headers); });
    }
}

} // namespace headgate::test
