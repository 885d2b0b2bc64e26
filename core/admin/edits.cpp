#include "core/admin/edits.h"

#include "core/admin/edit_script.h"
#include "core/admin/succession.h"
#include "core/policy/diff.h"
#include "core/policy/policy_file.h"
#include "core/store/linker.h"
#include "core/store/policy_cache.h"

#include <QFileInfo>
#include <QSysInfo>

#include <algorithm>
#include <future>

namespace headgate {
namespace {

constexpr const char* workspacesKey = "headgate:workspaces";
constexpr std::size_t longestMessage = 2000;

Task<> enrol(Workspace& workspace) {
    try {
        co_await workspace.redis().call(Command("SADD", workspacesKey, workspace.name()));
    } catch (const RedisError&) {
        // The workspace is there. An operator whose rights end at its own only goes without the list.
    }
}

/// The IDs of the models that some list of limits names in `after`, and did not name before.
std::vector<std::string> newlyLimitedModels(const Rules& current, const Policy& after,
                                            const Lineage& lineage) {
    std::set<std::string> ids;
    for (const Owner& owner : current.stamp == 0 ? std::vector<Owner>() : limitOwners(after)) {
        for (const Limit& limit : limitsOf(after, owner)) {
            if (!limit.model.empty() &&
                !std::ranges::contains(limitsOf(*current.policy, owner), limit.model, &Limit::model)) {
                ids.insert(lineage.idOf(Subject::Kind::Model, limit.model));
            }
        }
    }
    return {std::from_range, ids};
}

/// The rules that an edit replaces, and what the history is to say if there are none to compare with.
struct Replaced {
    RulesPtr rules;
    std::string summary;
};

// A policy that cannot be read must still be replaceable, and its subjects keep their IDs.
Task<Replaced> rulesToReplace(Workspace& workspace) {
    std::string summary;
    try {
        co_return Replaced{co_await workspace.loadRules()};
    } catch (const NoWorkspace&) {
        summary = "Created the workspace";
    } catch (const UnreadablePolicy&) {
        summary = "Replaced the policy";
    }
    const Reply meta =
        co_await workspace.redis().call(Command("HMGET", workspace.key("meta"), "version", "lineage"));
    Rules rules{std::make_shared<const Policy>(), meta.items.at(0).number(), Calendar("UTC")};
    if (!meta.items.at(1).isNil()) {
        rules.lineage = {unpack<LineageRecord>(meta.items[1].text).aliases, {}};
    }
    co_return Replaced{std::make_shared<const Rules>(std::move(rules)), std::move(summary)};
}

/// Reads the text as gateways will. Whoever loads the new version in this process then finds it parsed.
Task<> checkReadable(const std::string& document) {
    try {
        co_await sharedPolicy(document);
    } catch (const BadInput&) {
        throw BadInput("{}", findFaultIn(document)); // Without a line, since nobody has seen this text.
    }
}

} // namespace

AuditRecord Signature::noting(std::string summary) const {
    if (reason.size() > longestMessage) {
        throw BadInput("The message is longer than {} bytes; shorten it.", longestMessage);
    }
    return {{}, author, std::move(summary), reason};
}

Task<ScriptReply> runEdit(Workspace& workspace, Edit kind, std::string fields, Signature signature,
                          std::string summary, std::vector<std::string> moreKeys) {
    static const Script script = linkScript("edit");
    moreKeys.insert(moreKeys.end(), {"keys", "blocks", "policies", "changes"});
    const EditOrder order{kind, std::move(fields), signature.noting(std::move(summary))};
    ScriptOrder packed{pack(order), std::move(moreKeys)};
    if (!workspace.rules()) {
        co_return co_await workspace.run(script, packed);
    }
    co_return co_await workspace.runWithLimits(script, [&packed](LimitLists&) { return packed; });
}

// The lineage follows from the policy that is replaced, so even an edit without a base is made on one
// version.
Task<PolicyVersion> applyPolicy(Workspace& workspace, PolicyEdit edit) {
    // A large policy takes about as long to write as the one that it replaces takes to read.
    std::future<std::string> writing =
        std::async(std::launch::async, [&edit] { return writePolicy(edit.policy); });
    Replaced replaced = co_await rulesToReplace(workspace);
    const std::string document = writing.get();
    co_await checkReadable(document);
    while (true) {
        const auto& [current, given] = replaced;
        if (edit.base.value_or(current->version) != current->version) {
            throw PolicyConflict(
                "This edit started from version {}, but the policy is now at version {}, so nothing "
                "was applied.",
                *edit.base, current->version);
        }
        const Lineage lineage = co_await lineageForEdit(workspace, *current, edit);
        const ApplyOrder order{current->version, document,
                               pack(LineageRecord{lineage.aliases(), lineage.zoneChange()}),
                               newlyLimitedModels(*current, edit.policy, lineage)};
        const std::string changes =
            given.empty() ? summary(diffPolicies(*current->policy, edit.policy)) : given;
        const ScriptReply reply =
            co_await runEdit(workspace, Edit::Apply, pack(order), {edit.author, edit.message}, changes);
        if (reply.status == ScriptReply::Status::Done) {
            co_await enrol(workspace);
            co_return Unpacker(reply.results).next<PolicyVersion>();
        }
        replaced = co_await rulesToReplace(workspace);
    }
}

Task<PolicyVersion> applyRename(Workspace& workspace, Rename rename, Signature signature) {
    const RulesPtr rules = co_await workspace.loadRules();
    PolicyEdit edit{*rules->policy, rules->version, signature.author, signature.reason};
    renameSubject(edit.policy, rename);
    co_return co_await applyPolicy(workspace, std::move(edit));
}

Task<> swapIn(Workspace& workspace, std::string prefix, std::vector<std::string> restored,
              std::vector<std::string> dropped, const AuditRecord& note) {
    std::vector<std::string> keys = dropped;
    for (const std::string& name : restored) {
        keys.insert(keys.end(), {name, prefix + name});
    }
    co_await runEdit(workspace, Edit::Restore,
                     pack(RestoreOrder{std::move(prefix), std::move(restored), std::move(dropped)}),
                     {note.author, note.reason}, note.summary, std::move(keys));
    co_await enrol(workspace);
}

Task<std::vector<std::string>> listWorkspaces(RedisConnection& redis) {
    const Reply members = co_await redis.call(Command("SMEMBERS", workspacesKey));
    std::vector<std::string> names;
    std::ranges::transform(members.items, std::back_inserter(names), &Reply::text);
    std::ranges::sort(names);
    co_return names;
}

std::string currentOperator() {
    const QString name =
        qEnvironmentVariableIsSet("USER") ? qEnvironmentVariable("USER") : QFileInfo("/proc/self").owner();
    return ((name.isEmpty() ? "someone" : name) + "@" + QSysInfo::machineHostName()).toStdString();
}

Task<std::optional<Instant>> block(Workspace& workspace, BlockOrder order, Signature signature) {
    const RulesPtr rules = co_await workspace.loadRules();
    checkSubject(*rules->policy, order.subject);
    if (order.length && *order.length <= 0s) {
        throw BadInput("A block must last longer than zero.");
    }
    const std::string summary = fmt::format("Blocked {}{}{}", order.subject.text(),
                                            order.length ? " for " + durationText(*order.length) : "",
                                            order.cutsStreams ? ", and cut its streams" : "");
    const BlockStep step{rules->lineage.keyOf(order.subject), order.length, order.cutsStreams};
    const ScriptReply reply =
        co_await runEdit(workspace, Edit::Block, pack(step), std::move(signature), summary);
    co_return Unpacker(reply.results).next<std::optional<Instant>>();
}

Task<> unblock(Workspace& workspace, Subject subject, Signature signature) {
    const RulesPtr rules = co_await workspace.loadRules();
    const ScriptReply reply =
        co_await runEdit(workspace, Edit::Unblock, pack(BlockStep{rules->lineage.keyOf(subject)}),
                         std::move(signature), "Unblocked " + subject.text());
    if (reply.status == ScriptReply::Status::Conflict) {
        throw BadInput("There is no block on {}; 'headgatectl status' lists the blocks.", subject.text());
    }
}

} // namespace headgate
