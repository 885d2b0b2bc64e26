#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/keys.h"
#include "core/admin/user_lookup.h"
#include "core/limiter/bucket_reporter.h"
#include "core/limiter/inspection.h"
#include "core/limiter/usage.h"

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>

namespace headgate::ctl {
namespace {

constexpr std::size_t subjectsPerPage = 500;
/// Each has a connection of its own, so that Redis reads one while another is decoded.
constexpr std::size_t pagesAtOnce = 3;

struct StatusOptions : ReportOptions {
    std::string user;
    std::string service;
    std::string model;

    void declare(CLI::App& command) {
        CLI::Option* named = command.add_option("--user", user, "Only those that this user's calls draw on");
        declareService(command, service)->needs(named);
        command.add_option("--model", model, "Only those that calls to this model draw on");
    }
};

std::vector<Subject> subjectsToShow(const Policy& policy, const StatusOptions& options,
                                    const std::optional<Caller>& caller) {
    if (!options.model.empty()) {
        checkSubject(policy, {Subject::Kind::Model, options.model});
    }
    std::vector<Subject> subjects = sharedSubjects(policy);
    std::erase_if(subjects, [&](const Subject& subject) {
        return subject.kind == Subject::Kind::Model && !options.model.empty() &&
               subject.name != options.model;
    });
    if (!caller) {
        return subjects;
    }
    const std::vector<Scope> scopes = scopesOf(policy, *caller);
    std::erase_if(subjects, [&](const Subject& subject) {
        return subject.kind != Subject::Kind::Model &&
               !std::ranges::contains(scopes, subject, &Scope::subject);
    });
    for (const Scope& scope : scopes | std::views::reverse) {
        if (scope.subject.kind == Subject::Kind::User) {
            subjects.push_back(scope.subject);
        }
    }
    return subjects;
}

void addBuckets(Table& table, const Inspection& inspection, const std::string& model) {
    BucketReporter reporter;
    for (const SubjectReading& subject : inspection.subjects) {
        for (const BucketReading& bucket : subject.buckets) {
            if (model.empty() || bucket.limit.model.empty() || bucket.limit.model == model) {
                table.add(reporter.rowOf(bucket));
            }
        }
    }
}

void addAllUsers(Table& table, Store& store, const std::string& model) {
    std::vector<KnownSubject> users = store.wait(knownUsers(store.workspace()));
    std::deque<Workspace> connections;
    std::deque<std::future<Inspection>> reading;
    for (auto [number, page] : users | std::views::chunk(subjectsPerPage) | std::views::enumerate) {
        std::optional<Inspection> oldest;
        if (reading.size() < pagesAtOnce) {
            connections.emplace_back(store.address());
        } else {
            oldest = reading.front().get();
            reading.pop_front();
        }
        Workspace& connection = connections[static_cast<std::size_t>(number) % pagesAtOnce];
        reading.push_back(std::async(std::launch::async, [&store, &connection, page] {
            return store.wait(inspectKnown(connection, {std::from_range, page | std::views::as_rvalue}));
        }));
        if (oldest) {
            addBuckets(table, *oldest, model);
        }
    }
    for (std::future<Inspection>& page : reading) {
        addBuckets(table, page.get(), model);
    }
}

void printBlocks(const Inspection& inspection) {
    for (const auto& entry : inspection.rules->blocks) {
        if (const Block* block = inspection.rules->blockOn(entry.first, inspection.now)) {
            printErr("Blocked: {}, by {}{}.\n", entry.first.text(), block->author,
                     block->endsAt ? ", until " + instantText(*block->endsAt) : "");
        }
    }
}

void status(const StatusOptions& options) {
    Store store(options, Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    std::optional<Caller> caller;
    if (!options.user.empty()) {
        const Subject user = store.wait(findUser(store.workspace(), options.user, options.service));
        caller = store.wait(standInFor(store.workspace(), *rules->policy, user));
    }
    Table table(options,
                {"subject", "service", "limit", "used", "held", "remaining", "waiting", "resets_at"});
    table.preserveFieldOrder();
    table.hideIfEmpty({"service"});
    const Inspection shared =
        store.wait(inspect(store.workspace(), subjectsToShow(*rules->policy, options, caller)));
    addBuckets(table, shared, options.model);
    if (!caller) {
        addAllUsers(table, store, options.model);
    }
    addBuckets(table, store.wait(inspectKeys(store.workspace(), caller)), options.model);
    table.print("No limit applies.");
    printBlocks(shared);
}

} // namespace

void addStatusCommand(const CommandGroup& program) {
    program.add("status", "Show the buckets", status);
}

} // namespace headgate::ctl
