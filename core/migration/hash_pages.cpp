#include "core/migration/hash_pages.h"

#include "core/migration/old_ledger.h"
#include "core/migration/old_records.h"
#include "core/migration/old_subjects.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

using Page = std::span<const Reply>;
using FieldsAndValues = std::vector<std::string>;

constexpr std::string_view ledgerPrefix = "ledger:";

void forEachWhole(Page page, const std::function<void(const std::string&, const std::string&)>& visit) {
    for (const auto& pair : page | std::views::chunk(2)) {
        try {
            visit(pair[0].text, pair[1].text);
        } catch (const DamagedRecord&) {
            continue; // One record must not keep all calls paused.
        }
    }
}

FieldsAndValues convertEach(Page page,
                            const std::function<Converted(const std::string&, std::string_view)>& convert) {
    FieldsAndValues words;
    forEachWhole(page, [&](const std::string& field, const std::string& record) {
        if (Converted converted = convert(field, record)) {
            words.push_back(field);
            words.push_back(std::move(*converted));
        }
    });
    return words;
}

/// What one period of the old ledger has of a page's subjects.
struct PeriodReading {
    std::string period;
    Reply everyone;
    Reply subjects;

    // A service's limits count the calls that it makes for others, so all of its rows are added.
    Totals of(const std::string& subjectKey, std::size_t position) const {
        const bool isModel = subjectKey.starts_with("m:");
        const Reply& record = isModel || subjectKey == "*" ? everyone : subjects.items.at(position);
        if (record.isNil()) {
            return {};
        }
        const std::vector<LedgerRow> rows = oldLedgerRows(record.text).value_or(std::vector<LedgerRow>());
        return isModel ? totalOfModel(rows, subjectKey.substr(2)) : totalOf(Subject(), rows);
    }
};

/// The month, and the days of the week so far.
Task<std::vector<PeriodReading>> readCurrentPeriods(Workspace& workspace, const MigrationFacts& facts,
                                                    Page page) {
    std::vector<PeriodReading> readings{{monthName(facts.day)}};
    for (int back = 0; back < facts.day.dayOfWeek(); ++back) {
        if (std::string day = dayName(facts.day.addDays(-back));
            std::ranges::binary_search(facts.periods, day)) {
            readings.emplace_back(std::move(day));
        }
    }
    std::vector<Command> commands;
    for (const PeriodReading& reading : readings) {
        commands.emplace_back("HGET", workspace.key("totals"), reading.period);
        commands.emplace_back("HMGET", workspace.key(Account{Book::Subjects, reading.period}.hash()))
            .words.append_range(page | std::views::stride(2) | std::views::transform(&Reply::text));
    }
    std::vector<Reply> replies = co_await workspace.redis().pipeline(std::move(commands));
    for (const Reply& reply : replies) {
        throwIfError(reply, workspace.address().redis.where());
    }
    for (std::size_t index = 0; index < readings.size(); ++index) {
        readings[index].everyone = std::move(replies[2 * index]);
        readings[index].subjects = std::move(replies[2 * index + 1]);
    }
    co_return readings;
}

Task<FieldsAndValues> convertSubjects(Workspace& workspace, const MigrationFacts& facts, Page page) {
    const std::vector<PeriodReading> readings = co_await readCurrentPeriods(workspace, facts, page);
    const std::string today = dayName(facts.day);
    const bool hasLaterDay = !facts.periods.empty() && facts.periods.back() > today;
    const QDate farthestDay = hasLaterDay ? daysOf(facts.periods.back()).second : QDate();
    FieldsAndValues words;
    std::size_t next = 0;
    forEachWhole(page, [&](const std::string& subjectKey, const std::string& record) {
        const std::size_t position = next++;
        if (!isOldSubject(record)) {
            return;
        }
        CurrentTotals totals{
            .day = facts.day, .month = readings.front().of(subjectKey, position), .farthestDay = farthestDay};
        for (const PeriodReading& day : readings | std::views::drop(1)) {
            const Totals used = day.of(subjectKey, position);
            totals.week.add(used);
            totals.today = day.period == today ? used : totals.today;
        }
        for (auto& [name, bytes] : convertSubject(subjectKey, record, totals)) {
            words.push_back(std::move(name));
            words.push_back(std::move(bytes));
        }
    });
    co_return words;
}

FieldsAndValues convertAccounts(Page page, std::int64_t through, GroupSums& groups) {
    return convertEach(page, [&](const std::string& /*name*/, std::string_view record) {
        return oldLedgerRows(record).transform([&](std::vector<LedgerRow>&& rows) {
            groups.add(rows);
            return pack(LedgerRecord{through, std::move(rows)});
        });
    });
}

Task<FieldsAndValues> addToGroups(Workspace& workspace, std::string hash, const GroupSums& sums,
                                  std::int64_t through) {
    const std::vector<std::string> names = sums.accountNames();
    FieldsAndValues words;
    if (names.empty()) {
        co_return words;
    }
    Command reading("HMGET", workspace.key(hash));
    reading.words.append_range(names);
    const Reply stored = co_await workspace.redis().call(std::move(reading));
    for (const auto& [name, bytes] : std::views::zip(names, stored.items)) {
        LedgerRecord record = bytes.isNil() ? LedgerRecord{through} : unpack<LedgerRecord>(bytes.text);
        sums.addTo(name, record.rows);
        words.insert(words.end(), {name, pack(record)});
    }
    co_return words;
}

} // namespace

Task<std::set<std::string>> laterHashes(Workspace& workspace, const MigrationFacts& facts) {
    std::set<std::string> hashes{"totals", "keys", "unconfirmed", "receipts", "writers", "holds:external"};
    const Reply writers = co_await workspace.redis().call(Command("HKEYS", workspace.key("writers")));
    for (const Reply& writer : writers.items) {
        hashes.insert("holds:" + writer.text);
    }
    for (const std::string& period : facts.periods) {
        hashes.insert(Account{Book::Subjects, period}.hash());
    }
    co_return hashes;
}

Task<HashWrites> convertPage(Workspace& workspace, const MigrationFacts& facts, const std::string& hash,
                             Page page) {
    static const std::map<std::string, Converted (*)(const std::string&, std::string_view)> plainKinds{
        {"keys", convertKey},
        {"holds", convertHold},
        {"unconfirmed", convertUnconfirmed},
        {"receipts", convertReceipt},
        {"writers", convertLease}};
    HashWrites writes;
    FieldsAndValues& own = writes[hash];
    if (page.empty()) {
        co_return writes;
    }
    if (const auto plain = plainKinds.find(hash.substr(0, hash.find(':'))); plain != plainKinds.end()) {
        own = convertEach(page, plain->second);
    } else if (hash == firstHash) {
        own = co_await convertSubjects(workspace, facts, page);
    } else {
        GroupSums sums;
        own = convertAccounts(page, facts.calls, sums);
        if (hash.starts_with(ledgerPrefix)) {
            const std::string groups = Account{Book::Groups, hash.substr(ledgerPrefix.size())}.hash();
            FieldsAndValues words = co_await addToGroups(workspace, groups, sums, facts.calls);
            writes[groups] = std::move(words);
        }
    }
    co_return writes;
}

} // namespace headgate
