#include "core/demo/cast_keys.h"

#include "core/admin/keys.h"

namespace headgate {

Task<> CastKeys::issueTo(Workspace& workspace, const Actor& actor, std::optional<Duration> lifetime) {
    const std::pair name(actor.user, actor.keyLabel);
    if (!secrets_.contains(name)) {
        const KeyOrder order{actor.user, !actor.customer.empty(), lifetime, actor.keyLabel};
        std::string secret = co_await createKey(workspace, order);
        secrets_[name] = std::move(secret);
    }
}

Task<> CastKeys::revokeAll(Workspace& workspace) {
    for (const auto& [name, secret] : secrets_) {
        co_await revokeKey(workspace, keyIdOf(hashOfSecret(secret)));
    }
}

std::string CastKeys::idOf(const Actor& actor) const {
    return keyIdOf(hashOfSecret(secretOf(actor)));
}

} // namespace headgate
