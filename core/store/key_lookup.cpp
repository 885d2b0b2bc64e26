#include "core/store/key_lookup.h"

#include "core/policy/policy_file.h"
#include "core/store/records.h"

#include <algorithm>

namespace headgate {

ClientKey unpackKey(const Lineage& lineage, std::string_view record) {
    auto key = unpack<ClientKey>(record);
    key.user = lineage.subjectOf(Subject{Subject::Kind::User, key.user}.key()).name;
    return key;
}

Task<std::vector<ClientKey>> listKeys(Workspace& workspace) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::vector<ClientKey> keys;
    co_await workspace.scan("keys", [&](const std::string&, const std::string& record) {
        keys.push_back(unpackKey(rules->lineage, record));
    });
    std::ranges::sort(keys, {}, &ClientKey::createdAt);
    co_return keys;
}

std::shared_ptr<const KeyLimits> limitsOfKey(const ClientKey& key) {
    return key.limits.empty()
               ? nullptr
               : std::make_shared<const KeyLimits>(readKeyLimits(key.limits), key.limitedSince);
}

Command storeKeyUses(const Workspace& workspace, const KeyUses& uses) {
    Command command("HSET", workspace.key("key_uses"));
    for (const auto& [id, at] : uses) {
        command.words.push_back(id);
        command.words.push_back(pack(at));
    }
    return command;
}

Task<KeyUses> readKeyUses(Workspace& workspace) {
    KeyUses uses;
    co_await workspace.scan("key_uses", [&uses](const std::string& id, const std::string& at) {
        uses[id] = unpack<Instant>(at);
    });
    co_return uses;
}

} // namespace headgate
