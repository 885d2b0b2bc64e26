#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"

#include <csignal>

namespace headgate::ctl {
namespace {

QJsonValue timeCell(std::optional<Instant> instant) {
    return instant ? cell(instantText(*instant)) : QJsonValue();
}

/// Returns what became of the key.
std::string revokeUnseen(Store& store, const std::string& id) {
    try {
        store.wait(revokeKey(store.workspace(), id));
        return fmt::format("The key {} is revoked, since nobody has seen it.", id);
    } catch (const Error& error) {
        return fmt::format("{} Revoke the unseen key with 'headgatectl keys revoke {}'.", error.what(), id);
    }
}

} // namespace

void keysCreate(const Arguments& arguments) {
    const auto lifetime =
        arguments.expires.empty() ? std::nullopt : std::optional(parseDuration(arguments.expires));
    Store store(arguments, Store::Access::Writes);
    const std::string key =
        store.wait(createKey(store.workspace(), arguments.user, arguments.service, lifetime));
    const std::string id = keyIdOf(hashOfSecret(key));
    std::signal(SIGPIPE, SIG_IGN); // A closed pipe must not end the program before it can revoke the key.
    printErr("Key {} is for {}. Only its hash is stored, so keep it now:\n", id, arguments.user);
    try {
        printOut("{}\n", key);
    } catch (const Error& error) {
        throw Error("{} {}", error.what(), revokeUnseen(store, id));
    }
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
    printDone(fmt::format("Revoked key {}.", arguments.id));
}

} // namespace headgate::ctl
