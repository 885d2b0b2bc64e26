#include "core/store/key_lookup.h"

#include <algorithm>

namespace headgate {

ClientKey unpackKey(const std::string& id, const std::string& record) {
    ClientKey key{.id = id};
    Unpacker(record) >> key.hash >> key.user >> key.isService >> key.createdAt >> key.expiresAt >>
        key.revokedAt;
    return key;
}

Task<std::vector<ClientKey>> listKeys(Workspace& workspace) {
    co_await workspace.loadRules();
    std::vector<ClientKey> keys;
    co_await workspace.scan("keys", [&](const std::string& id, const std::string& record) {
        keys.push_back(unpackKey(id, record));
    });
    std::ranges::sort(keys, {}, &ClientKey::createdAt);
    co_return keys;
}

Task<std::optional<ClientKey>> findKey(Workspace& workspace, std::string hash) {
    const std::string id = keyIdOf(hash);
    const Reply record = co_await workspace.redis().call(Command("HGET", workspace.key("keys"), id));
    if (!record.isNil()) {
        if (ClientKey key = unpackKey(id, record.text); key.hash == hash) {
            co_return key;
        }
    }
    co_return std::nullopt;
}

} // namespace headgate
