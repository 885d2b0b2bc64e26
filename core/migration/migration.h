#pragma once

#include "core/migration/hash_pages.h"

// Brings a workspace of format 1 to format 2, in place. docs/redis.md says how.
namespace headgate {

/// Any number of these may work on one workspace at once, and each may be dropped after any step.
class Migration {
public:
    enum class State {
        Done, ///< Also if there is no workspace, or a newer one.
        Working,
        WaitsForOlderGateways,
        WaitsForAnother, ///< Another has taken the step first.
    };

    explicit Migration(Workspace& workspace) : workspace_(workspace) {}

    /// Converts a bounded number of records, in one atomic write.
    Task<State> step();

private:
    struct Progress;

    Task<> readFacts(const Progress& progress);
    Task<std::vector<Command>> convertHash(Progress& progress);
    Task<std::vector<Command>> convertJournal();
    Task<std::vector<Command>> finish();
    Task<State> commit(std::string expected, std::vector<Command> commands);

    Workspace& workspace_;
    std::string lastWritten_; ///< The facts below hold while the workspace's progress is still this.
    MigrationFacts facts_;
    std::set<std::string> laterHashes_;
    std::optional<Calendar> calendar_;
    bool knowsTimeZone_ = false;
    Instant now_;
};

/// "Migrating the workspace 'default' to format 2; …"
std::string migrationText(const Workspace& workspace, Migration::State state);

/// Whether the workspace is of format 1, or on its way from that.
Task<bool> needsMigration(Workspace& workspace);

/// Called several times a second while the migration is not done, and never otherwise. It may throw.
using OnMigrating = std::function<void(Migration::State)>;

/// Returns once the workspace needs no migration, which may take as long as older gateways run.
Task<> migrate(Workspace& workspace, OnMigrating onMigrating);

/// The same, but throws OlderFormat once it has waited for longer than a killed gateway's lease lasts.
Task<> migrateUnlessInUse(Workspace& workspace);

} // namespace headgate
