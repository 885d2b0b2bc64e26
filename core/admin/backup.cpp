#include "core/admin/backup.h"

#include <set>

namespace headgate {
namespace {

using Type = BackupPage::Type;
using Keys = std::vector<std::pair<std::string, Type>>;

constexpr std::size_t bytesPerPage = std::size_t{1} << 20U;
constexpr const char* itemsPerRead = "500";
constexpr const char* stagedPrefix = "restoring:";

/// The workspace's own facts come last. Their count of calls must not be behind the journal's, and gateways
/// that outlive a restore book again what they ran after those facts.
Task<Keys> lastingKeys(Workspace& workspace) {
    Keys keys{{"journal", Type::Stream}, {"actions", Type::Stream}, {"retire", Type::SortedSet}};
    for (const char* hash : {"policies", "changes", "keys", "blocks", "history", "unconfirmed", "subjects"}) {
        keys.emplace_back(hash, Type::Hash);
    }
    const Reply periods = co_await workspace.redis().call(Command("HKEYS", workspace.key("totals")));
    for (const Reply& period : periods.items) {
        keys.emplace_back("ranking:" + period.text, Type::SortedSet);
        keys.emplace_back("ledger:" + period.text, Type::Hash);
    }
    keys.emplace_back("totals", Type::Hash);
    keys.emplace_back("meta", Type::Hash);
    co_return keys;
}

/// Without what calls in flight hold, and the tickets of those that wait.
std::string atRest(const std::string& subject) {
    constexpr std::size_t held = 2;
    constexpr std::size_t tickets = 4;
    Packer fields;
    std::size_t count = 0;
    for (Unpacker record(subject); !record.atEnd(); ++count) {
        const std::string_view field = record.raw();
        if (count == held) {
            fields.array(0);
        } else if (count == tickets) {
            fields << false;
        } else {
            fields.raw(field);
        }
    }
    return Packer().array(count).raw(fields.bytes()).bytes();
}

Task<> copyPairs(Workspace& workspace, BackupPage page, BackupWriter& out) {
    std::string cursor = "0";
    do {
        Command scan(page.type == Type::Hash ? "HSCAN" : "ZSCAN", workspace.key(page.key), cursor, "COUNT",
                     page.key == "policies" ? "1" : itemsPerRead);
        const Reply found = co_await workspace.redis().call(std::move(scan));
        cursor = found.items.at(0).text;
        const std::vector<Reply>& pairs = found.items.at(1).items;
        for (std::size_t index = 0, bytes = 0; index + 1 < pairs.size(); index += 2) {
            page.words.push_back(pairs[index].text);
            page.words.push_back(page.key == "subjects" ? atRest(pairs[index + 1].text)
                                                        : pairs[index + 1].text);
            if (bytes += page.words.back().size(); bytes > bytesPerPage || index + 2 == pairs.size()) {
                out.add(page);
                page.words.clear();
                bytes = 0;
            }
        }
    } while (cursor != "0");
}

Task<> copyStream(Workspace& workspace, BackupPage page, BackupWriter& out) {
    const Reply newest = co_await workspace.redis().call(
        Command("XREVRANGE", workspace.key(page.key), "+", "-", "COUNT", "1"));
    for (std::string after = "-"; !newest.items.empty(); page.words.clear()) {
        const Reply entries = co_await workspace.redis().call(Command(
            "XRANGE", workspace.key(page.key), after, newest.items.front().items.at(0).text, "COUNT", "100"));
        if (entries.items.empty()) {
            break;
        }
        for (const Reply& entry : entries.items) {
            page.words.insert(page.words.end(), {entry.items.at(0).text, entry.items.at(1).items.at(0).text,
                                                 entry.items.at(1).items.at(1).text});
        }
        after = '(' + entries.items.back().items.at(0).text;
        out.add(page);
    }
}

std::vector<Command> commandsFor(const BackupPage& page, const std::string& key) {
    const std::size_t step = page.type == Type::Stream ? 3 : 2;
    std::vector<Command> commands;
    if (page.type != Type::Stream) {
        commands.emplace_back(page.type == Type::Hash ? "HSET" : "ZADD", key);
    }
    for (std::size_t index = 0; index + step <= page.words.size(); index += step) {
        const auto item = std::span(page.words).subspan(index, step);
        if (page.type == Type::Stream) {
            commands.emplace_back("XADD", key, item[0], item[1], item[2]);
        } else {
            const std::size_t first = page.type == Type::Hash ? 0 : 1;
            commands.back().words.insert(commands.back().words.end(), {item[first], item[1 - first]});
        }
    }
    return commands;
}

/// Returns the names of the file's keys.
std::vector<std::string> check(QIODevice& file) {
    BackupReader reader(file);
    if (reader.heading().format > workspaceFormat) {
        throw BadInput("It was written by a newer Headgate; upgrade this one.");
    }
    std::set<std::string> names;
    while (const std::optional<BackupPage> page = reader.next()) {
        names.insert(page->key);
    }
    if (!names.contains("meta") || !file.seek(0)) {
        throw BadInput("It holds no workspace, or is not a plain file.");
    }
    return {names.begin(), names.end()};
}

Task<std::vector<std::string>> keysToDrop(Workspace& workspace, std::vector<std::string> names) {
    const Keys present = co_await lastingKeys(workspace);
    for (const auto& entry : present) {
        names.push_back(entry.first);
    }
    co_await workspace.scan("writers", [&](const std::string& writer, const std::string&) {
        names.insert(names.end(), {"holds:" + writer, "wake:" + writer});
    });
    names.insert(names.end(), {"writers", "holds:external", "receipts", "deadlines"});
    co_return names;
}

Task<> dropStaged(Workspace& workspace, const std::vector<std::string>& names) {
    Command command("UNLINK");
    for (const std::string& name : names) {
        command.words.push_back(workspace.key(stagedPrefix + name));
    }
    co_await workspace.redis().call(std::move(command));
}

/// A key that has been revoked since the backup stays so.
Task<> stage(Workspace& workspace, BackupReader& reader) {
    bool hasKeys = false;
    while (const std::optional<BackupPage> page = reader.next()) {
        hasKeys = hasKeys || page->key == "keys";
        co_await workspace.redis().pipeline(commandsFor(*page, workspace.key(stagedPrefix + page->key)));
    }
    BackupPage revoked;
    co_await workspace.scan("keys", [&](const std::string& id, const std::string& record) {
        if (unpackKey(id, record).revokedAt) {
            revoked.words.insert(revoked.words.end(), {id, record});
        }
    });
    if (hasKeys && !revoked.words.empty()) {
        co_await workspace.redis().pipeline(
            commandsFor(revoked, workspace.key(stagedPrefix + std::string("keys"))));
    }
}

} // namespace

Task<> backUp(Workspace& workspace, QIODevice& file) {
    const RulesPtr before = co_await workspace.loadRules();
    const Instant start = co_await workspace.askTime();
    BackupWriter out(file, {workspaceFormat, workspace.name(), start});
    const Keys keys = co_await lastingKeys(workspace);
    for (const auto& [name, type] : keys) {
        const BackupPage page{type, name};
        Task<> copying =
            type == Type::Stream ? copyStream(workspace, page, out) : copyPairs(workspace, page, out);
        co_await std::move(copying);
    }
    if (const RulesPtr after = co_await workspace.loadRules(); after->policyStamp != before->policyStamp) {
        throw Error("The policy was changed while the backup was being taken; take it again.");
    }
    out.finish();
}

Task<Instant> restore(Workspace& workspace, QIODevice& file, Existing existing, Signature signature) {
    const std::vector<std::string> names = check(file);
    const Reply format = co_await workspace.redis().call(Command("HGET", workspace.key("meta"), "format"));
    if (!format.isNil() && std::stoll(format.text) > workspaceFormat) {
        throw Error("The workspace '{}' was written by a newer Headgate; upgrade this one.",
                    workspace.name());
    }
    if (!format.isNil() && existing == Existing::Refuse) {
        throw BadInput(
            "The workspace '{}' exists; name another with --workspace, or replace it with --force.",
            workspace.name());
    }
    BackupReader reader(file);
    const BackupHeading& heading = reader.heading();
    const std::string note = signature.packedWith(
        fmt::format("Restored the backup of '{}' from {}", heading.workspace, instantText(heading.takenAt)));
    co_await dropStaged(workspace, names); // A restore that was killed leaves some.
    std::exception_ptr failure;
    try {
        co_await stage(workspace, reader);
        std::vector<std::string> dropped = co_await keysToDrop(workspace, names);
        co_await swapIn(workspace, stagedPrefix, names, std::move(dropped), note);
        co_return heading.takenAt;
    } catch (const Error&) {
        failure = std::current_exception();
    }
    co_await dropStaged(workspace, names);
    std::rethrow_exception(failure);
}

} // namespace headgate
