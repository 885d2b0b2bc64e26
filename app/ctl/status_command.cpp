#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/keys.h"
#include "core/admin/user_lookup.h"
#include "core/limiter/inspection.h"
#include "core/limiter/usage.h"

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>

namespace headgate::ctl {
namespace {

constexpr std::size_t subjectsPerPage = 1000;
constexpr std::size_t pagesAtOnce = 3; // So that Redis has one to read while others are being written out.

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

std::vector<Subject> subjectsToShow(Store& store, const Policy& policy, const StatusOptions& options,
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
        std::ranges::move(store.wait(knownUsers(store.workspace())), std::back_inserter(subjects));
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
    for (const SubjectReading& subject : inspection.subjects) {
        for (const BucketReading& bucket : subject.buckets) {
            if (model.empty() || bucket.limit.model.empty() || bucket.limit.model == model) {
                table.add(bucket.toReportRow());
            }
        }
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
    const std::vector<Subject> subjects = subjectsToShow(store, *rules->policy, options, caller);
    const auto readFrom = [&](std::size_t first) {
        const auto page =
            std::span(subjects).subspan(first, std::min(subjects.size() - first, subjectsPerPage));
        return store.wait(inspect(store.workspace(), {page.begin(), page.end()}));
    };
    Table table(options,
                {"subject", "service", "limit", "used", "held", "remaining", "waiting", "resets_at"});
    table.preserveFieldOrder();
    table.hideIfEmpty({"service"});
    std::deque<std::future<Inspection>> reading;
    Inspection page;
    for (std::size_t next = 0; next < subjects.size() || !reading.empty(); reading.pop_front()) {
        for (; next < subjects.size() && reading.size() < pagesAtOnce; next += subjectsPerPage) {
            reading.push_back(std::async(std::launch::async, readFrom, next));
        }
        page = reading.front().get();
        addBuckets(table, page, options.model);
    }
    addBuckets(table, store.wait(inspectKeys(store.workspace(), caller)), options.model);
    table.print("No limit applies.");
    printBlocks(page);
}

} // namespace

void addStatusCommand(const CommandGroup& program) {
    program.add("status", "Show the buckets", status);
}

} // namespace headgate::ctl
