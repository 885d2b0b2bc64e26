#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/operations.h"

namespace headgate::ctl {
namespace {

/// The command line has made sure that exactly one was named.
Subject subjectOf(const Arguments& arguments) {
    for (const auto& [kind, name] : {std::pair(Subject::Kind::User, arguments.user),
                                     {Subject::Kind::Team, arguments.team},
                                     {Subject::Kind::Plan, arguments.plan},
                                     {Subject::Kind::Model, arguments.model}}) {
        if (!name.empty()) {
            return {kind, name};
        }
    }
    if (!arguments.everyone) { // Such as --user "$UNSET", which must not mean everyone.
        throw BadInput("The name is empty; give one, or --everyone.");
    }
    return {};
}

Signature signatureOf(const Arguments& arguments) {
    return {currentOperator(), arguments.message};
}

} // namespace

void reset(const Arguments& arguments) {
    const Subject subject = subjectOf(arguments);
    Store store(arguments, Store::Access::Writes);
    for (const Limit& limit : store.wait(resetBuckets(store.workspace(), subject, signatureOf(arguments)))) {
        printDone(fmt::format("Refilled {}: {}.", subject.text(), limit.text()));
    }
    if (subject.kind == Subject::Kind::Model) {
        printDone(fmt::format("The model {} is back at full speed.", subject.name));
    }
}

void grant(const Arguments& arguments) {
    Grant order{subjectOf(arguments), Quantity::parse(unitWords.parse(arguments.unit), arguments.amount)};
    if (!arguments.per.empty()) {
        order.per = Period::parse(arguments.per);
    }
    Store store(arguments, Store::Access::Writes);
    const Granted granted = store.wait(headgate::grant(store.workspace(), order, signatureOf(arguments)));
    printDone(fmt::format("Added {} to {}: {}, until {}.", order.amount.text(), order.subject.text(),
                          granted.limit.text(), instantText(granted.endsAt)));
    if (granted.stillTighter) {
        printErr("Less than that is left of {}; add to it too with --per {}.\n", granted.stillTighter->text(),
                 granted.stillTighter->per.text());
    }
}

void block(const Arguments& arguments) {
    const BlockOrder order{subjectOf(arguments),
                           arguments.length.empty() ? std::nullopt
                                                    : std::optional(parseDuration(arguments.length)),
                           arguments.cutStreams};
    Store store(arguments, Store::Access::Writes);
    const std::optional<Instant> endsAt =
        store.wait(headgate::block(store.workspace(), order, signatureOf(arguments)));
    printDone(fmt::format("Blocked {} until {}.", order.subject.text(),
                          endsAt ? instantText(*endsAt) : "'headgatectl unblock'"));
    if (order.subject.kind == Subject::Kind::User &&
        !store.wait(isKnownUser(store.workspace(), order.subject.name))) {
        printErr("No user of that name has called in the last month; check its spelling.\n");
    }
}

void unblock(const Arguments& arguments) {
    const Subject subject = subjectOf(arguments);
    Store store(arguments, Store::Access::Writes);
    store.wait(headgate::unblock(store.workspace(), subject, signatureOf(arguments)));
    printDone(fmt::format("Unblocked {}.", subject.text()));
}

void holdsList(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    Table table(arguments, {"id", "admitted_at", "user", "model", "usd"});
    for (const UnconfirmedCall& call : store.wait(listUnconfirmed(store.workspace()))) {
        table.add({{"id", cell(call.id)},
                   {"admitted_at", cell(instantText(call.admittedAt))},
                   {"user", cell(call.user)},
                   {"model", cell(call.model)},
                   {"usd", cell(call.held.decimal())}});
    }
    table.print("No spend is unconfirmed.");
}

void holdsRelease(const Arguments& arguments) {
    Store store(arguments, Store::Access::Writes);
    std::vector<std::string> ids{arguments.id};
    if (arguments.all) {
        ids.clear();
        for (const UnconfirmedCall& call : store.wait(listUnconfirmed(store.workspace()))) {
            ids.push_back(call.id);
        }
    }
    const Released released = store.wait(releaseHolds(store.workspace(), ids, signatureOf(arguments)));
    if (!arguments.all && released.calls == 0) {
        throw BadInput("No unconfirmed call has that ID; 'headgatectl holds list' shows the IDs.");
    }
    printDone(fmt::format("Released {} from {} {}.", released.money.text(), released.calls,
                          released.calls == 1 ? "call" : "calls"));
}

} // namespace headgate::ctl
