#include "core/admin/backup.h"

#include "core/admin/workspace_copy.h"
#include "core/migration/migration.h"
#include "core/store/records.h"
#include "core/store/subject_record.h"

#include <set>

namespace headgate {
namespace {

using Type = BackupPage::Type;

constexpr const char* stagedPrefix = "restoring:";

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
    const std::vector<BackupPage> present = co_await lastingKeys(workspace);
    for (const BackupPage& page : present) {
        names.push_back(page.key);
    }
    co_await workspace.scan("writers", [&](const std::string& writer, const std::string&) {
        names.insert(names.end(), {"holds:" + writer, "wake:" + writer});
    });
    names.insert(names.end(),
                 {"calls", "retire", "writers", "reports", "holds:external", "receipts", "deadlines"});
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
        if (unpack<ClientKey>(record).revokedAt) {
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
    const Command reading("HMGET", workspace.key("meta"), "format", "applied");
    const Reply before = co_await workspace.redis().call(reading);
    const std::int64_t format = before.items.at(0).number();
    if (format != 1) {
        co_await workspace.loadRules();
    }
    const Instant start = co_await workspace.askTime();
    BackupWriter out(file, {format, workspace.name(), start});
    co_await copyWorkspace(workspace, format, out);
    const Reply after = co_await workspace.redis().call(reading);
    if (after.items.at(0).number() != format || after.items.at(1).text != before.items.at(1).text) {
        throw Error("The policy or the format was changed while the backup was being taken; take it again.");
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
    if (co_await needsMigration(workspace)) {
        co_await workspace.loadRules(); // Says what to do.
    }
    BackupReader reader(file);
    const BackupHeading& heading = reader.heading();
    const AuditRecord note = signature.noting(
        fmt::format("Restored the backup of '{}' from {}", heading.workspace, instantText(heading.takenAt)));
    co_await dropStaged(workspace, names); // A restore that was killed leaves some.
    std::exception_ptr failure;
    try {
        co_await stage(workspace, reader);
        std::vector<std::string> dropped = co_await keysToDrop(workspace, names);
        co_await swapIn(workspace, stagedPrefix, names, std::move(dropped), note);
    } catch (const Error&) {
        failure = std::current_exception();
    }
    if (failure) {
        co_await dropStaged(workspace, names);
        std::rethrow_exception(failure);
    }
    co_await migrateUnlessInUse(workspace);
    co_return heading.takenAt;
}

} // namespace headgate
