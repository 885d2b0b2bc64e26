#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/keys.h"

#include <algorithm>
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

std::optional<Duration> durationIfGiven(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(parseDuration(text));
}

/// Prints the key alone on standard output, and revokes it if that fails.
void handOver(Store& store, const std::string& key, const std::string& purpose) {
    const std::string id = keyIdOf(hashOfSecret(key));
    std::signal(SIGPIPE, SIG_IGN); // A closed pipe must not end the program before it can revoke the key.
    printErr("Key {} {}. Only its hash is stored, so keep it now:\n", id, purpose);
    try {
        printOut("{}\n", key);
    } catch (const Error& error) {
        throw Error("{} {}", error.what(), revokeUnseen(store, id));
    }
}

struct KeyBudget {
    std::optional<std::string> usd;
    std::string per = "day";

    /// Returns --usd.
    CLI::Option* declare(CLI::App& command) {
        CLI::Option* amount = command.add_option("--usd", usd, "The key's own budget")->type_name("N");
        command.add_option("--per", per, "The budget's period")->needs(amount)->capture_default_str();
        return amount;
    }

    Limits limits() const {
        if (!usd) {
            return {};
        }
        Limit limit{Quantity::parse(Unit::Usd, *usd), Period::parse(per)};
        limit.algorithm = limit.defaultAlgorithm();
        limit.check();
        return {limit};
    }
};

struct CreateKeyOptions : CommonOptions {
    std::string user;
    bool service = false;
    std::optional<EndUsers> endUsers;
    std::string expires;
    std::string label;
    KeyBudget budget;

    void declare(CLI::App& command) {
        command.add_option("USER", user)->required();
        command.add_flag("--service", service, "The key may call on behalf of end users");
        CLI::Option* shared = command.add_flag_callback(
            "--shared-users", [this] { endUsers = EndUsers::Shared; },
            "A service that names the workspace's own users");
        command
            .add_flag_callback(
                "--own-users", [this] { endUsers = EndUsers::Own; },
                "A service whose users are its own, as a new one's are")
            ->excludes(shared);
        command.add_option("--expires", expires, "Its lifetime, such as 30d");
        command.add_option("--label", label, "What it is for");
        budget.declare(command);
    }
};

void keysCreate(const CreateKeyOptions& options) {
    const KeyOrder order{.user = options.user,
                         .isService = options.service || options.endUsers,
                         .lifetime = durationIfGiven(options.expires),
                         .label = options.label,
                         .limits = options.budget.limits(),
                         .endUsers = options.endUsers};
    Store store(options, Store::Access::Writes);
    handOver(store, store.wait(createKey(store.workspace(), order)), "is for " + options.user);
}

struct RotateKeyOptions : CommonOptions {
    std::string id;
    std::string grace;
    std::string expires;

    void declare(CLI::App& command) {
        command.add_option("ID", id)->required();
        command.add_option("--grace", grace,
                           "How long the old key goes on working, such as 24h; default: not at all");
        command.add_option("--expires", expires,
                           "The new key's lifetime; default: it expires when the old one would");
    }
};

void keysRotate(const RotateKeyOptions& options) {
    const Duration grace = durationIfGiven(options.grace).value_or(0s);
    const std::optional<Duration> lifetime = durationIfGiven(options.expires);
    Store store(options, Store::Access::Writes);
    handOver(store, store.wait(createSuccessor(store.workspace(), options.id, lifetime)),
             "replaces " + options.id);
    try {
        store.wait(revokeKey(store.workspace(), options.id, grace));
    } catch (const Error& error) {
        throw Error(
            "{} The new key works, and so does the old one; end that with 'headgatectl keys revoke {}'.",
            error.what(), options.id);
    }
    printErr("Key {} {}.\n", options.id,
             grace > 0s ? "stops working within " + durationText(grace) : "is revoked");
}

struct LimitKeyOptions : CommonOptions {
    std::string id;
    KeyBudget budget;
    bool none = false;

    void declare(CLI::App& command) {
        command.add_option("ID", id)->required();
        command.add_flag("--none", none, "Remove its budget")->excludes(budget.declare(command));
    }
};

void keysLimit(const LimitKeyOptions& options) {
    const Limits limits = options.budget.limits();
    if (limits.empty() && !options.none) {
        throw BadInput("Give the key a budget with --usd, or remove its budget with --none.");
    }
    Store store(options, Store::Access::Writes);
    store.wait(setKeyLimits(store.workspace(), options.id, limits));
    printDone(fmt::format("Key {} has {}.", options.id,
                          limits.empty() ? "no budget of its own" : limits.front().text()));
}

ReportRow keyRow(const KeyReport& report) {
    const ClientKey& key = report.key;
    std::vector<std::string> limits;
    std::ranges::transform(report.limits, std::back_inserter(limits), &Limit::text);
    return {{"id", key.id},
            {"identity", key.identity},
            {"user", key.user},
            {"label", key.label},
            {"prefix", key.prefix},
            {"service", key.isService},
            {"shared_users", key.isService && key.sharesUsers},
            {"limits", limits},
            {"usd", report.spentThisMonth.decimal()},
            {"created_at", instantText(key.createdAt)},
            {"last_used_at", ifAny(report.lastUsedAt, instantText)},
            {"expires_at", ifAny(key.expiresAt, instantText)},
            {"revoked_at", ifAny(key.revokedAt, instantText)}};
}

void keysList(const ReportOptions& options) {
    Store store(options, Store::Access::Reads);
    Table table(options, {"id", "user", "service", "created_at", "expires_at", "revoked_at", "last_used_at",
                          "usd", "limits", "label"});
    table.hideIfEmpty({"limits", "label"});
    for (const KeyReport& report : store.wait(reportKeys(store.workspace()))) {
        table.add(keyRow(report));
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
    keys.add("rotate", "Replace a key with one that keeps its label, limits and spend", keysRotate);
    keys.add("limit", "Change a key's own budget", keysLimit);
    keys.add("revoke", "Refuse a key from the next call on", keysRevoke);
}

} // namespace headgate::ctl
