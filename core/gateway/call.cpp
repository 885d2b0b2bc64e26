#include "core/gateway/call.h"

#include "core/gateway/admission.h"
#include "core/gateway/forwarding.h"
#include "core/net/log.h"

#include <QScopeGuard>

namespace headgate {
namespace {

class Call {
public:
    Call(CallContext& context, Exchange& exchange, const ApiRequest& request)
        : context_(context), limiter_(context.limiter), exchange_(exchange), request_(request),
          admission_(context, exchange, request, request.dialect->path) {}

    Task<> run();

private:
    Task<> forward(Forwarding& forwarding);
    Task<> settle(const Forwarding& forwarding, const Bill& bill);

    CallContext& context_;
    Limiter& limiter_;
    Exchange& exchange_;
    const ApiRequest& request_;
    Admission admission_;
};

Task<> Call::run() {
    if (const bool admitted = co_await admission_.enter(); !admitted) {
        co_return;
    }
    if (exchange_.callerLeft() && !request_.isFree) {
        co_await limiter_.cancel(admission_.request());
        co_return;
    }
    CallStory& story = admission_.story();
    for (Retries retries(context_.firstBackoff);;) {
        const std::string model = admission_.modelName();
        Forwarding forwarding(exchange_, request_, admission_.headers());
        co_await forward(forwarding);
        if (request_.isFree) {
            const Bill nothing;
            co_await forwarding.finish(nothing);
            co_return;
        }
        const Bill bill = forwarding.bill(admission_.model(), admission_.offer());
        forwarding.addTo(story);
        story.limitsChecked = admission_.verdict().limitsChecked;
        if (const std::optional<Setback>& setback = forwarding.setback()) {
            retries.note(model, admission_.model().relay, *setback);
        }
        if (!forwarding.setback() || !retries.timeLeft() || exchange_.callerLeft()) {
            co_await settle(forwarding, bill);
        } else {
            co_await limiter_.giveBack(admission_.request(), forwarding.signs());
            if (const bool readmitted = co_await admission_.reenter(retries); readmitted) {
                story.setbacks.push_back(fmt::format("{}: {}", model, story.status));
                continue;
            }
            context_.metrics.count(model, bill, Money(), story);
            co_await limiter_.book(admission_.request(), Outcome::Failed, model, story);
        }
        co_await forwarding.finish(bill);
        co_return;
    }
}

Task<> Call::forward(Forwarding& forwarding) {
    const Model& model = admission_.model();
    const Offer& offer = admission_.offer();
    const std::optional<TokenCount> cap = admission_.bindingCap();
    const auto relay = context_.relays.find(model.relay);
    forwarding.onHead = [&](const Headers& headers) {
        const auto hint = rateHintIn(headers, offer.input + offer.expectedOutput, limiter_.workspace().now());
        if (hint && !request_.isFree) {
            limiter_.slowDown(offer.model, hint->interval, hint->lasts, hint->pause);
        }
    };
    const auto watch = context_.onNewRules.emplace(context_.onNewRules.end(), [&](const Rules& rules) {
        if (const std::optional<ApiError> blocked =
                request_.streams ? admission_.cutUnder(rules) : std::nullopt) {
            forwarding.cut(*blocked);
        }
    });
    const auto stopWatching = qScopeGuard([&] { context_.onNewRules.erase(watch); });
    Forwarding::Trip trip{.relay = relay == context_.relays.end() ? nullptr : &relay->second,
                          .relayName = model.relay,
                          .changedBody = request_.changedFor(model, admission_.upstreamName(), cap),
                          .mostOutput = cap ? std::optional(*cap * request_.choices) : std::nullopt,
                          .timeout = context_.relayTimeout};
    const Metrics::InFlight inFlight = context_.metrics.inFlight();
    co_await forwarding.run(std::move(trip));
}

Task<> Call::settle(const Forwarding& forwarding, const Bill& bill) {
    const std::string& model = admission_.modelName();
    const Money held = admission_.verdict().held;
    if (bill.outcome == Outcome::Reported) {
        context_.estimator.learn(model, request_, bill.usage);
    }
    if (bill.cost > held && admission_.bindingCap()) {
        logEvent(
            Severity::Warning, "over_hold",
            fmt::format(
                "Call {} cost {}, above its hold of {}; check the cap_field and attachment_tokens of {}.",
                admission_.request().id, bill.cost.text(), held.text(), model),
            {{"call", admission_.request().id},
             {"model", model},
             {"usd", bill.cost.decimal()},
             {"held_usd", held.decimal()}});
    }
    const Offer& offer = admission_.offer();
    Bill booked = bill.outcome == Outcome::Unconfirmed
                      ? Bill{bill.outcome, {offer.input, offer.expectedOutput}, held}
                      : bill;
    booked.model = model;
    context_.metrics.count(model, booked, held, admission_.story());
    co_await limiter_.settle(admission_.request(), booked, admission_.story(), forwarding.signs());
}

} // namespace

Task<> serveCall(CallContext& context, Exchange& exchange, const Dialect& dialect) {
    co_await context.authenticate(exchange);
    const ApiRequest request(co_await exchange.readBody(), dialect);
    Call call(context, exchange, request);
    co_await call.run();
}

} // namespace headgate
