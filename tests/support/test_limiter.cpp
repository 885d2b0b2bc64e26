#include "tests/support/test_limiter.h"

namespace headgate::test {

TestLimiter::TestLimiter(TestRedis& redis, const WorkspaceAddress& address)
    : redis_(redis), limiter_(redis.loop().executor(), address, Limiter::newGatewayId()) {}

TestLimiter::~TestLimiter() {
    redis_.wait(limiter_.stop());
}

AdmitRequest TestLimiter::requestFor(const Ask& ask) {
    const RulesPtr rules = redis_.wait(limiter_.workspace().loadRules());
    const Price& price = rules->policy->models.find(ask.model)->price;
    const Offer::Cost cost{price.cost({.input = ask.input}), price.cost({.output = 1})};
    return {.id = limiter_.newCallId(),
            .rules = rules,
            .caller = callerFor(*rules->policy, ask.user),
            .offers = {{ask.model, ask.input, ask.cap, ask.cap, false, cost, cost}}};
}

Ticket TestLimiter::admit(const Ask& ask) {
    Ticket ticket{requestFor(ask)};
    ticket.verdict = redis_.wait(limiter_.admit(ticket.request));
    return ticket;
}

void TestLimiter::settle(const Ticket& ticket, const Usage& usage, Outcome outcome) {
    const Price& price =
        ticket.request.rules->policy->models.find(ticket.request.offers.front().model)->price;
    redis_.wait(limiter_.settle(
        ticket.request, {outcome, usage, price.cost(usage), ticket.request.offers.front().model}, {}));
}

Ticket TestLimiter::call(const Ask& ask) {
    Ticket ticket = admit(ask);
    if (ticket.admitted()) {
        settle(ticket, {.input = ask.input, .output = ask.cap});
    }
    return ticket;
}

int TestLimiter::calls(int count, const Ask& ask) {
    int admitted = 0;
    for (; count > 0; --count) {
        admitted += call(ask).admitted() ? 1 : 0;
    }
    return admitted;
}

void TestLimiter::heartbeat() {
    redis_.wait(limiter_.heartbeat());
}

} // namespace headgate::test
