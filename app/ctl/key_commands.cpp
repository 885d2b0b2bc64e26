#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/limiter/edits.h"

namespace headgate::ctl {
namespace {

QJsonValue timeCell(std::optional<Instant> instant) {
    return instant ? cell(instantText(*instant)) : QJsonValue();
}

} // namespace

void keysCreate(const Arguments& arguments) {
    const auto lifetime =
        arguments.expires.empty() ? std::nullopt : std::optional(parseDuration(arguments.expires));
    Store store(arguments, Store::Access::Writes);
    const std::string key =
        store.wait(createKey(store.workspace(), arguments.user, arguments.service, lifetime));
    fmt::print(stderr, "Key {} is for {}. Only its hash is stored, so keep it now:\n",
               keyIdOf(hashOfSecret(key)), arguments.user);
    fmt::print("{}\n", key);
}

void keysList(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    Table table(arguments, {"id", "user", "service", "created_at", "expires_at", "revoked_at"});
    for (const ClientKey& key : store.wait(listKeys(store.workspace()))) {
        table.add({{"id", cell(key.id)},
                   {"user", cell(key.user)},
                   {"service", key.isService},
                   {"created_at", timeCell(key.createdAt)},
                   {"expires_at", timeCell(key.expiresAt)},
                   {"revoked_at", timeCell(key.revokedAt)}});
    }
    table.print("There are no keys; make one with 'headgatectl keys create USER'.");
}

void keysRevoke(const Arguments& arguments) {
    Store store(arguments, Store::Access::Writes);
    store.wait(revokeKey(store.workspace(), arguments.id));
    fmt::print("Revoked key {}.\n", arguments.id);
}

} // namespace headgate::ctl
