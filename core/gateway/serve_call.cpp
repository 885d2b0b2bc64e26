#include "core/gateway/serve_call.h"

#include "core/gateway/admission.h"
#include "core/gateway/forwarding.h"

namespace headgate {

Task<> serveCall(CallContext& context, Exchange& exchange, const Dialect& dialect) {
    Credential credential = co_await context.authenticate(exchange);
    const ApiRequest request(co_await exchange.readBody(), dialect);
    Call call(context, exchange, std::move(credential), request);

    Admission admission(call);
    std::optional<Hold> hold = co_await admission.routeAndAdmit();
    if (!hold) {
        co_return;
    }

    for (Retries retries(context.firstBackoff);;) {
        Forwarding forwarding(call);
        hold->markSent();
        const AttemptResult result = co_await forwarding.run();
        const Bill bill = billFor(result, forwarding.billBasis());

        if (!retries.allowAnother(call.candidate().target, forwarding.setback()) || exchange.callerLeft() ||
            request.isFree) {
            co_await hold->settle(result, bill, forwarding.signs());
        } else {
            co_await hold->giveBack(forwarding.signs());
            if (std::optional<Hold> next = co_await admission.readmit(retries)) {
                hold.emplace(std::move(*next));
                continue;
            }
            co_await call.bookFailure(retries.lastModel());
        }
        co_return co_await forwarding.finish(bill);
    }
}

} // namespace headgate
