#include "core/trends/usual_days.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr Duration lastingBlock = 7 * 24h;
constexpr Duration usualDaysServeFor = 10s;
constexpr int restPerReading = 500; ///< Times as long as the reading took.

bool needsDays(const BucketReading& bucket) {
    return bucket.limit.algorithm == Algorithm::Calendar && bucket.limit.unit() == Unit::Usd &&
           bucket.limit.model.empty() && bucket.limit.per.length > 24h &&
           bucket.subject.kind != Subject::Kind::Key;
}

bool hasOwnAccount(const Subject& subject) {
    return subject.kind == Subject::Kind::Plan || subject.kind == Subject::Kind::Team ||
           subject.kind == Subject::Kind::User;
}

template <typename Subjects>
UsageScan scanOf(const Lineage& lineage, QDate today, const Subjects& subjects) {
    UsageScan scan{Book::Subjects, pastDayNames(today), std::vector<std::string>(), true};
    for (const Subject& subject : subjects) {
        if (hasOwnAccount(subject)) {
            scan.accounts->push_back(lineage.keyOf(subject));
        }
    }
    return scan;
}

} // namespace

LastingBlocks::LastingBlocks(const Rules& rules, Instant now) {
    for (const Subject& subject : rules.blocks | std::views::keys) {
        if (rules.blockOn(subject, now + lastingBlock) != nullptr) {
            subjects_.insert(subject);
        }
    }
}

bool LastingBlocks::stop(const LedgerRow& row) const {
    using enum Subject::Kind;
    const auto has = [this](Subject::Kind kind, const std::string& name) {
        return subjects_.contains({kind, name});
    };
    return !subjects_.empty() &&
           (has(Everyone, "") || has(Model, row.model) || has(Plan, row.plan.value_or("")) ||
            has(Team, row.team.value_or("")) || has(User, row.service) || has(Key, row.key));
}

std::vector<std::string> pastDayNames(QDate today) {
    std::vector<std::string> names;
    for (auto back = static_cast<qint64>(PastDays::count); back > 0; --back) {
        names.push_back(dayName(today.addDays(-back)));
    }
    return names;
}

Task<> UsualDays::refresh(Workspace& workspace, const Inspection& inspection) {
    const Rules& rules = *inspection.rules;
    const QDate today = workspace.dayAt(inspection.now);
    if (LastingBlocks blocks(rules, inspection.now);
        blocks != blocks_ || today != today_ ||
        std::chrono::abs(inspection.now - readAt_) >= std::max(usualDaysServeFor, cost_ * restPerReading)) {
        *this = {};
        blocks_ = std::move(blocks);
        today_ = today;
        readAt_ = inspection.now;
    }
    std::map<Subject, PastDays> wanted;
    for (const SubjectReading& reading : inspection.subjects) {
        if (std::ranges::any_of(reading.buckets, needsDays) && !models_.contains(reading.subject)) {
            wanted.try_emplace(reading.subject);
        }
    }
    if (!wanted.empty()) {
        const Stopwatch reading;
        co_await read(workspace, rules.lineage, std::move(wanted));
        cost_ = std::max(cost_, reading.elapsed());
    }
}

Task<> UsualDays::read(Workspace& workspace, const Lineage& lineage, std::map<Subject, PastDays> wanted) {
    using enum Subject::Kind;
    const auto add = [&](const Subject& subject, const UsageEntry& entry, std::int64_t sign, bool isBlocked) {
        if (const auto found = wanted.find(subject); found != wanted.end()) {
            found->second.add(entry.period, sign * entry.row.totals.spent.nanos(), isBlocked);
        }
    };
    if (!std::ranges::all_of(wanted | std::views::keys, hasOwnAccount)) {
        co_await scanUsage(workspace, {Book::Totals, pastDayNames(today_)}, [&](const UsageEntry& entry) {
            add({}, entry, 1, blocks_.stop(entry.row));
            add({Model, entry.row.model}, entry, 1, blocks_.stop(entry.row));
        });
    }
    co_await scanUsage(workspace, scanOf(lineage, today_, wanted | std::views::keys),
                       [&](const UsageEntry& entry) { add(entry.owner, entry, 1, blocks_.stop(entry)); });

    // Shared accounts do not tell their users apart, so what the blocked have spent is taken out again.
    co_await scanUsage(workspace, scanOf(lineage, today_, blocks_.subjects()), [&](const UsageEntry& entry) {
        const LedgerRow& row = entry.row;
        for (const Subject& subject :
             {Subject(), Subject{Model, row.model}, Subject{Plan, row.plan.value_or("")},
              Subject{Team, row.team.value_or("")}}) {
            add(subject, entry, -1, blocks_.stop(row));
        }
    });
    for (const auto& [subject, past] : wanted) {
        models_[subject] = DayModel::fit(past, today_);
    }
}

std::optional<DayModel> UsualDays::of(const Subject& subject) const {
    const auto found = models_.find(subject);
    return found == models_.end() ? std::nullopt : found->second;
}

} // namespace headgate
