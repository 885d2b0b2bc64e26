#include "core/admin/edits.h"

#include "core/policy/diff.h"
#include "core/policy/policy_file.h"

#include <QFileInfo>
#include <QSysInfo>

#include <algorithm>

namespace headgate {
namespace {

constexpr const char* workspacesKey = "headgate:workspaces";
constexpr std::size_t longestMessage = 2000;

const Script& editScript() {
    static const Script script("edit");
    return script;
}

template <typename... Arguments>
std::string action(std::string_view name, const std::string& note, const Arguments&... arguments) {
    return (Packer() << name).raw(note).arrayOf(arguments...).bytes();
}

Task<> enrol(Workspace& workspace) {
    try {
        co_await workspace.redis().call(Command("SADD", workspacesKey, workspace.name()));
    } catch (const RedisError&) {
        // The workspace is there. An operator whose rights end at its own only goes without the list.
    }
}

Task<std::string> summaryOf(Workspace& workspace, const Policy& policy) {
    try {
        const RulesPtr current = co_await workspace.loadRules();
        co_return summary(diffPolicies(*current->policy, policy));
    } catch (const NoWorkspace&) {
        co_return "Created the workspace";
    } catch (const Error&) {
        co_return "Replaced the policy"; // One that cannot be read must still be replaceable.
    }
}

} // namespace

std::string Signature::packedWith(const std::string& summary) const {
    if (reason.size() > longestMessage) {
        throw BadInput("The message is longer than {} bytes; shorten it.", longestMessage);
    }
    return Packer().arrayOf(author, summary, reason).bytes();
}

Task<PolicyVersion> applyPolicy(Workspace& workspace, PolicyEdit edit) {
    std::string document = writePolicy(edit.policy);
    if (const std::string fault = findFaultIn(document); !fault.empty()) {
        throw BadInput("{}", fault);
    }
    const std::string changes = co_await summaryOf(workspace, edit.policy);
    const std::string note = Signature{edit.author, edit.message}.packedWith(changes);
    const ScriptReply reply =
        co_await workspace.run(editScript(), action("apply", note, edit.base), std::move(document));
    const auto version = Unpacker(reply.results).next<PolicyVersion>();
    if (reply.status == ScriptReply::Status::Conflict) {
        throw PolicyConflict(
            "This edit started from version {}, but the policy is now at version {}, so nothing "
            "was applied.",
            edit.base.value_or(0), version);
    }
    co_await enrol(workspace);
    co_return version;
}

Task<> swapIn(Workspace& workspace, std::string prefix, std::vector<std::string> restored,
              std::vector<std::string> dropped, std::string note) {
    co_await workspace.run(editScript(), action("restore", note, prefix, restored, dropped));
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

Task<std::string> createKey(Workspace& workspace, std::string user, bool isService,
                            std::optional<Duration> lifetime) {
    checkName(user);
    while (true) {
        std::string secret = newSecret();
        const std::string hash = hashOfSecret(secret);
        const std::string note = Signature{currentOperator()}.packedWith(
            fmt::format("Created the {}key {} for {}", isService ? "service " : "", keyIdOf(hash), user));
        const ScriptReply reply = co_await workspace.run(
            editScript(), action("add_key", note, keyIdOf(hash), hash, user, isService, lifetime));
        if (reply.status == ScriptReply::Status::Done) {
            co_return secret;
        }
    }
}

Task<> revokeKey(Workspace& workspace, std::string id) {
    const std::string note = Signature{currentOperator()}.packedWith("Revoked the key " + id);
    const ScriptReply reply = co_await workspace.run(editScript(), action("revoke_key", note, id));
    if (reply.status == ScriptReply::Status::Conflict) {
        throw BadInput("No key has that ID; 'headgatectl keys list' shows the IDs.");
    }
}

void checkSubject(const Policy& policy, const Subject& subject) {
    const auto require = [&](Subject::Kind kind, const auto& named) {
        if (subject.kind == kind && named.find(subject.name) == nullptr) {
            throw BadInput("The policy has no {} '{}'; {}", subjectWords[kind], subject.name,
                           suggestion(subject.name, named.names()));
        }
    };
    require(Subject::Kind::Model, policy.models);
    require(Subject::Kind::Plan, policy.plans);
    require(Subject::Kind::Team, policy.teams);
    if (subject.kind == Subject::Kind::User) {
        checkName(subject.name);
    }
}

Task<std::optional<Instant>> block(Workspace& workspace, BlockOrder order, Signature signature) {
    const RulesPtr rules = co_await workspace.loadRules();
    checkSubject(*rules->policy, order.subject);
    if (order.length && *order.length <= 0s) {
        throw BadInput("A block must last longer than zero.");
    }
    const std::string note = signature.packedWith(fmt::format(
        "Blocked {}{}{}", order.subject.text(), order.length ? " for " + durationText(*order.length) : "",
        order.cutsStreams ? ", and cut its streams" : ""));
    const ScriptReply reply = co_await workspace.run(
        editScript(), action("block", note, order.subject.key(), order.length, order.cutsStreams));
    co_return Unpacker(reply.results).next<std::optional<Instant>>();
}

Task<> unblock(Workspace& workspace, Subject subject, Signature signature) {
    const std::string note = signature.packedWith("Unblocked " + subject.text());
    const ScriptReply reply = co_await workspace.run(editScript(), action("unblock", note, subject.key()));
    if (reply.status == ScriptReply::Status::Conflict) {
        throw BadInput("There is no block on {}; 'headgatectl status' lists the blocks.", subject.text());
    }
}

} // namespace headgate
