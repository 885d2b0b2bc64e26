#include "core/admin/workspace_copy.h"

#include "core/ledger/stored_periods.h"
#include "core/migration/old_subjects.h"
#include "core/store/packed.h"

#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t bytesPerPage = std::size_t{1} << 20U;
constexpr const char* itemsPerRead = "500";

/// Without what calls in flight hold, and the tickets of those that wait. A damaged record is copied as it
/// is.
std::string subjectAtRest(const std::string& bytes) {
    try {
        if (isOldSubject(bytes)) {
            return oldSubjectAtRest(bytes);
        }
        std::string_view buckets = bytes;
        auto record = takeFlat<SubjectRecord>(buckets);
        record.heldCalls = 0;
        record.heldTokens = 0;
        record.heldUsd = record.heldEstimate = Money();
        record.olderHolds.clear();
        record.tickets.clear();
        return flatten(record).append(buckets);
    } catch (const DamagedRecord&) {
        return bytes;
    }
}

class WorkspaceCopy {
public:
    WorkspaceCopy(Workspace& workspace, std::int64_t format, BackupWriter& out)
        : workspace_(workspace), out_(out), journal_{format == 1 ? "journal" : "calls"} {}

    // `meta` comes last, because gateways that outlive a restore book again what they ran after it.
    Task<> run() {
        const Reply first = co_await call(Command("HMGET", workspace_.key("meta"), "folded", "booked_on"));
        journal_.neededAfter =
            first.items.at(0).isNil() ? std::nullopt : std::optional(first.items.at(0).number());
        co_await copyPairs({BackupPage::Type::SortedSet, "retire"});
        for (BackupPage& page : co_await lastingKeys(workspace_)) {
            if (page.type == BackupPage::Type::Stream) {
                Stream stream{page.key};
                co_await copyNewEntries(stream);
            } else {
                co_await copyPairs(std::move(page));
            }
        }

        const Reply meta = co_await call(Command("HGETALL", workspace_.key("meta")));
        co_await copyEntries(journal_, std::to_string(meta.field("calls").number()));
        BackupPage page{BackupPage::Type::Hash, "meta"};
        for (const auto& pair : meta.items | std::views::chunk(2)) {
            const std::string& field = pair[0].text;
            const bool isAsAtFirst = field == "folded" || field == "booked_on";
            const Reply& value = isAsAtFirst ? first.items[field == "folded" ? 0 : 1] : pair[1];
            if (field != "housekeeper" && !value.isNil()) {
                page.words.insert(page.words.end(), {field, value.text});
            }
        }
        out_.add(page);
    }

private:
    struct Stream {
        std::string key;
        std::string after = "-";
        std::optional<std::int64_t> neededAfter; ///< The copy must have every call above this number.
    };

    Task<Reply> call(Command command) { return workspace_.redis().call(std::move(command)); }

    // The journal is copied between the pages, before it can be trimmed.
    Task<> copyPairs(BackupPage page) {
        const char* const scan = page.type == BackupPage::Type::Hash ? "HSCAN" : "ZSCAN";
        const char* const count = page.key == "policies" ? "1" : itemsPerRead;
        std::string cursor = "0";
        do {
            co_await copyNewEntries(journal_);
            const Reply found =
                co_await call(Command(scan, workspace_.key(page.key), cursor, "COUNT", count));
            cursor = found.items.at(0).text;
            const std::vector<Reply>& pairs = found.items.at(1).items;
            for (std::size_t index = 0, bytes = 0; index + 1 < pairs.size(); index += 2) {
                const std::string& value = pairs[index + 1].text;
                page.words.push_back(pairs[index].text);
                page.words.push_back(page.key == "subjects" ? subjectAtRest(value) : value);
                if (bytes += value.size(); bytes > bytesPerPage || index + 2 == pairs.size()) {
                    out_.add(page);
                    page.words.clear();
                    bytes = 0;
                }
            }
        } while (cursor != "0");
    }

    Task<> copyNewEntries(Stream& stream) {
        const Reply newest =
            co_await call(Command("XREVRANGE", workspace_.key(stream.key), "+", stream.after, "COUNT", "1"));
        if (!newest.items.empty()) {
            co_await copyEntries(stream, newest.items.front().items.at(0).text);
        }
    }

    Task<> copyEntries(Stream& stream, std::string through) {
        while (true) {
            const Reply entries = co_await call(
                Command("XRANGE", workspace_.key(stream.key), stream.after, through, "COUNT", "100"));
            if (entries.items.empty()) {
                co_return;
            }
            if (stream.neededAfter) {
                co_await checkForGap(*stream.neededAfter, entries.items.front());
                stream.neededAfter = std::max(*stream.neededAfter, entries.items.back().items.at(0).number());
            }
            BackupPage page{BackupPage::Type::Stream, stream.key};
            for (const Reply& entry : entries.items) {
                const std::vector<Reply>& pair = entry.items.at(1).items;
                page.words.insert(page.words.end(),
                                  {entry.items.at(0).text, pair.at(0).text, pair.at(1).text});
            }
            stream.after = '(' + entries.items.back().items.at(0).text;
            out_.add(page);
        }
    }

    // Only calls that the ledger has are trimmed. Any others that are missing are missing in the workspace
    // too.
    Task<> checkForGap(std::int64_t neededAfter, const Reply& entry) {
        const auto calls =
            static_cast<std::int64_t>(Unpacker::sequence(entry.items.at(1).items.at(1).text).left());
        if (entry.items.at(0).number() - calls <= neededAfter) {
            co_return;
        }
        if (const Reply folded = co_await call(Command("HGET", workspace_.key("meta"), "folded"));
            folded.number() > neededAfter) {
            throw Error(
                "Calls left the journal faster than the backup could copy them; take it again, or raise "
                "'journal' in the policy.");
        }
    }

    Workspace& workspace_;
    BackupWriter& out_;
    Stream journal_;
};

} // namespace

// A ranking follows its ledger, so that it is no older. Unconfirmed calls are read just before the journal's
// end.
Task<std::vector<BackupPage>> lastingKeys(Workspace& workspace) {
    std::vector<BackupPage> keys;
    const auto addHashes = [&keys](std::initializer_list<std::string> names) {
        for (const std::string& name : names) {
            keys.emplace_back(BackupPage::Type::Hash, name);
        }
    };
    keys.emplace_back(BackupPage::Type::Stream, "actions");
    addHashes({"policies", "changes", "keys", "key_uses", "blocks", "history", "subjects"});
    for (const std::string& period : co_await storedPeriods(workspace)) {
        addHashes({"ledger:" + period, "groups:" + period, "top:" + period});
        keys.emplace_back(BackupPage::Type::SortedSet, "ranking:" + period);
    }
    addHashes({"totals", "utc", "tags", "unconfirmed"});
    co_return keys;
}

Task<> copyWorkspace(Workspace& workspace, std::int64_t format, BackupWriter& out) {
    WorkspaceCopy copy(workspace, format, out);
    co_await copy.run();
}

} // namespace headgate
