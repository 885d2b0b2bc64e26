#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"

#include <csignal>

namespace headgate::ctl {
namespace {

/// Returns what became of the key.
std::string revokeUnseen(Store& store, const std::string& id) {
    try {
        store.wait(revokeKey(store.workspace(), id));
        return fmt::format("The key {} is revoked, since nobody has seen it.", id);
    } catch (const Error& error) {
        return fmt::format("{} Revoke the unseen key with 'headgatectl keys revoke {}'.", error.what(), id);
    }
}

struct CreateKeyOptions : CommonOptions {
    std::string user;
    bool service = false;
    std::string expires;

    void declare(CLI::App& command) {
        command.add_option("USER", user)->required();
        command.add_flag("--service", service, "The key may call on behalf of end users");
        command.add_option("--expires", expires, "Its lifetime, such as 30d");
    }
};

void keysCreate(const CreateKeyOptions& options) {
    const auto lifetime =
        options.expires.empty() ? std::nullopt : std::optional(parseDuration(options.expires));
    Store store(options, Store::Access::Writes);
    const std::string key = store.wait(createKey(store.workspace(), options.user, options.service, lifetime));
    const std::string id = keyIdOf(hashOfSecret(key));
    std::signal(SIGPIPE, SIG_IGN); // A closed pipe must not end the program before it can revoke the key.
    printErr("Key {} is for {}. Only its hash is stored, so keep it now:\n", id, options.user);
    try {
        printOut("{}\n", key);
    } catch (const Error& error) {
        throw Error("{} {}", error.what(), revokeUnseen(store, id));
    }
}

void keysList(const ReportOptions& options) {
    Store store(options, Store::Access::Reads);
    Table table(options, {"id", "user", "service", "created_at", "expires_at", "revoked_at"});
    for (const ClientKey& key : store.wait(listKeys(store.workspace()))) {
        table.add({{"id", key.id},
                   {"user", key.user},
                   {"service", key.isService},
                   {"created_at", instantText(key.createdAt)},
                   {"expires_at", ifAny(key.expiresAt, instantText)},
                   {"revoked_at", ifAny(key.revokedAt, instantText)}});
    }
    table.print("There are no keys; make one with 'headgatectl keys create USER'.");
}

struct RevokeKeyOptions : CommonOptions {
    std::string id;

    void declare(CLI::App& command) { command.add_option("ID", id)->required(); }
};

void keysRevoke(const RevokeKeyOptions& options) {
    Store store(options, Store::Access::Writes);
    store.wait(revokeKey(store.workspace(), options.id));
    printDone(fmt::format("Revoked key {}.", options.id));
}

} // namespace

void addKeyCommands(const CommandGroup& keys) {
    keys.add("create", "Make a key and print it, once", keysCreate);
    keys.add("list", "List the keys", keysList);
    keys.add("revoke", "Refuse a key from the next call on", keysRevoke);
}

} // namespace headgate::ctl
