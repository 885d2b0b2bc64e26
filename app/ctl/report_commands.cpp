#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"
#include "core/base/decimal.h"
#include "core/limiter/inspection.h"
#include "core/limiter/usage.h"

#include <algorithm>
#include <deque>
#include <future>

namespace headgate::ctl {
namespace {

constexpr std::size_t subjectsPerPage = 1000;
constexpr std::size_t pagesAtOnce = 3; // So that Redis has one to read while others are being written out.

std::vector<Subject> subjectsToShow(Store& store, const Policy& policy, const Arguments& arguments) {
    if (!arguments.model.empty()) {
        checkSubject(policy, {Subject::Kind::Model, arguments.model});
    }
    std::vector<Subject> subjects = sharedSubjects(policy);
    std::erase_if(subjects, [&](const Subject& subject) {
        return subject.kind == Subject::Kind::Model && !arguments.model.empty() &&
               subject.name != arguments.model;
    });
    if (arguments.user.empty()) {
        std::ranges::move(store.wait(knownUsers(store.workspace())), std::back_inserter(subjects));
        return subjects;
    }
    const Subject user{Subject::Kind::User, arguments.user};
    const Caller caller = callerFor(
        policy, user.name, store.wait(inspect(store.workspace(), {user})).subjects.front().givenPlan);
    std::erase_if(subjects, [&](const Subject& subject) {
        return (subject.kind == Subject::Kind::Plan && subject.name != caller.plan) ||
               (subject.kind == Subject::Kind::Team && subject.name != caller.team);
    });
    subjects.push_back(user);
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

void mentionBlocks(const Inspection& inspection) {
    for (const auto& entry : inspection.rules->blocks) {
        if (const Block* block = inspection.rules->blockOn(entry.first, inspection.now)) {
            printErr("Blocked: {}, by {}{}.\n", entry.first.text(), block->author,
                     block->endsAt ? ", until " + instantText(*block->endsAt) : "");
        }
    }
}

void mentionTotal(const Totals& all) {
    printErr("In all: {} for {} request{}", all.spent.text(), groupThousands(std::to_string(all.requests)),
             all.requests == 1 ? "" : "s");
    if (all.estimated > Money() || all.unconfirmed > Money()) {
        printErr(", of which {} is estimated and {} unconfirmed", all.estimated.text(),
                 all.unconfirmed.text());
    }
    printErr(".\n");
}

QDate parseDate(const std::string& text, const QString& format) {
    const QDate date = QDate::fromString(QString::fromStdString(text), format);
    if (!text.empty() && !date.isValid()) {
        throw BadInput("'{}' is not a date; write it as {}.", text, format.toUpper().toStdString());
    }
    return date;
}

UsageQuery queryOf(const Arguments& arguments) {
    UsageQuery query{.from = parseDate(arguments.from, "yyyy-MM-dd"),
                     .to = parseDate(arguments.to, "yyyy-MM-dd")};
    if (!arguments.month.empty()) {
        query.from = parseDate(arguments.month, "yyyy-MM");
        query.to = query.from.addMonths(1).addDays(-1);
    }
    for (const std::string& word : arguments.by) {
        query.by.push_back(dimensionWords.parse(word));
    }
    if (query.by.empty()) {
        query.by.push_back(Dimension::User);
    }
    return query;
}

} // namespace

void status(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    const std::vector<Subject> subjects = subjectsToShow(store, *rules->policy, arguments);
    const auto readFrom = [&](std::size_t first) {
        const auto page =
            std::span(subjects).subspan(first, std::min(subjects.size() - first, subjectsPerPage));
        return store.wait(inspect(store.workspace(), {page.begin(), page.end()}));
    };
    Table table(arguments, {"subject", "limit", "used", "held", "remaining", "waiting", "resets_at"});
    std::deque<std::future<Inspection>> reading;
    Inspection page;
    for (std::size_t next = 0; next < subjects.size() || !reading.empty(); reading.pop_front()) {
        for (; next < subjects.size() && reading.size() < pagesAtOnce; next += subjectsPerPage) {
            reading.push_back(std::async(std::launch::async, readFrom, next));
        }
        page = reading.front().get();
        addBuckets(table, page, arguments.model);
    }
    table.print("No limit applies.");
    mentionBlocks(page);
}

void usage(const Arguments& arguments) {
    const UsageQuery query = queryOf(arguments);
    Store store(arguments, Store::Access::Reads);
    Table table(arguments, query.fields(arguments.csv));
    Totals all;
    for (const UsageRow& row : store.wait(queryUsage(store.workspace(), query))) {
        table.add(row.toJson(query));
        all.add(row.totals);
    }
    table.print("No calls were made in that time.");
    if (!arguments.json && !arguments.csv && all != Totals()) {
        mentionTotal(all);
    }
}

} // namespace headgate::ctl
