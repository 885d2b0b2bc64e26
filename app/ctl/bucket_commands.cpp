#include "app/ctl/store.h"
#include "core/admin/operations.h"
#include "core/admin/user_lookup.h"

namespace headgate::ctl {
namespace {

struct SubjectOptions : CommonOptions {
    std::string user;
    std::string service;
    std::string team;
    std::string plan;
    std::string model;
    bool everyone = false;
    std::string message;

    void declare(CLI::App& command) {
        CLI::App& whom = *command.add_option_group("Whom")->require_option(1);
        CLI::Option* named = whom.add_option("--user", user);
        whom.add_option("--team", team);
        whom.add_option("--plan", plan, "Its users together");
        whom.add_option("--model", model);
        whom.add_flag("--everyone", everyone, "Everyone together");
        declareService(command, service)->needs(named);
        declareMessage(command, message);
    }
};

/// The command line has made sure that exactly one was named.
Subject subjectOf(const SubjectOptions& options) {
    for (const auto& [kind, name] : {std::pair(Subject::Kind::User, options.user),
                                     {Subject::Kind::Team, options.team},
                                     {Subject::Kind::Plan, options.plan},
                                     {Subject::Kind::Model, options.model}}) {
        if (!name.empty()) {
            return {kind, name};
        }
    }
    if (!options.everyone) { // Such as --user "$UNSET", which must not mean everyone.
        throw BadInput("The name is empty; give one, or --everyone.");
    }
    return {};
}

/// Which user a name stands for depends on the workspace.
Subject identified(Store& store, const Subject& subject, const SubjectOptions& options) {
    return subject.kind == Subject::Kind::User
               ? store.wait(findUser(store.workspace(), subject.name, options.service))
               : subject;
}

Signature signatureOf(const SubjectOptions& options) {
    return {currentOperator(), options.message};
}

void reset(const SubjectOptions& options) {
    const Subject named = subjectOf(options);
    Store store(options, Store::Access::Writes);
    const Subject subject = identified(store, named, options);
    for (const Limit& limit : store.wait(resetBuckets(store.workspace(), subject, signatureOf(options)))) {
        printDone(fmt::format("Refilled {}: {}.", subject.text(), limit.text()));
    }
    if (subject.kind == Subject::Kind::Model) {
        printDone(fmt::format("The model {} is back at full speed.", subject.name));
    }
}

struct GrantOptions : SubjectOptions {
    std::string unit;
    std::string amount;
    std::string per;

    void declare(CLI::App& command) {
        SubjectOptions::declare(command);
        CLI::App& what = *command.add_option_group("What")->require_option(1);
        for (const std::string word : {"usd", "tokens", "requests"}) {
            const auto take = [this, word](const std::string& given) {
                unit = word;
                amount = given;
            };
            what.add_option_function<std::string>("--" + word, take)->type_name("N");
        }
        command.add_option("--per", per, "Which bucket, such as day; default: the one with least left");
    }
};

void grant(const GrantOptions& options) {
    Grant order{subjectOf(options), Quantity::parse(unitWords.parse(options.unit), options.amount)};
    if (!options.per.empty()) {
        order.per = Period::parse(options.per);
    }
    Store store(options, Store::Access::Writes);
    order.subject = identified(store, order.subject, options);
    const Granted granted = store.wait(headgate::grant(store.workspace(), order, signatureOf(options)));
    printDone(fmt::format("Added {} to {}: {}, until {}.", order.amount.text(), order.subject.text(),
                          granted.limit.text(), instantText(granted.endsAt)));
    if (granted.stillTighter) {
        printErr("Less than that is left of {}; add to it too with --per {}.\n", granted.stillTighter->text(),
                 granted.stillTighter->per.text());
    }
}

struct BlockOptions : SubjectOptions {
    std::string length;
    bool cutStreams = false;

    void declare(CLI::App& command) {
        SubjectOptions::declare(command);
        command.add_option("--for", length, "Such as 1h; default: until unblocked");
        command.add_flag("--cut-streams", cutStreams, "End its open streams too");
    }
};

void block(const BlockOptions& options) {
    BlockOrder order{subjectOf(options),
                     options.length.empty() ? std::nullopt : std::optional(parseDuration(options.length)),
                     options.cutStreams};
    Store store(options, Store::Access::Writes);
    order.subject = identified(store, order.subject, options);
    const std::optional<Instant> endsAt =
        store.wait(headgate::block(store.workspace(), order, signatureOf(options)));
    printDone(fmt::format("Blocked {} until {}.", order.subject.text(),
                          endsAt ? instantText(*endsAt) : "'headgatectl unblock'"));
    if (order.subject.kind == Subject::Kind::User &&
        !store.wait(isKnownUser(store.workspace(), order.subject))) {
        printErr("No user of that name has called in the last month; check its spelling. A service's own "
                 "user needs --service.\n");
    }
}

void unblock(const SubjectOptions& options) {
    const Subject named = subjectOf(options);
    Store store(options, Store::Access::Writes);
    const Subject subject = identified(store, named, options);
    store.wait(headgate::unblock(store.workspace(), subject, signatureOf(options)));
    printDone(fmt::format("Unblocked {}.", subject.text()));
}

} // namespace

void addBucketCommands(const CommandGroup& program) {
    program.add("reset", "Refill buckets; the ledger stays as it is", reset);
    program.add("grant", "Add to one bucket, for this period only", grant);
    program.add("block", "Refuse new and waiting calls", block);
    program.add("unblock", "Lift a block", unblock);
}

} // namespace headgate::ctl
