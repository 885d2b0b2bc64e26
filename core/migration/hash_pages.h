#pragma once

#include "core/store/workspace.h"

namespace headgate {

/// What the conversion of records depends on, besides themselves.
struct MigrationFacts {
    QDate day;                        ///< On which the migration began.
    std::int64_t calls = 0;           ///< The number of the journal's last call, which the ledger includes.
    std::vector<std::string> periods; ///< Those of the ledger, in order.
};

/// By hash, its fields and values in turn.
using HashWrites = std::map<std::string, std::vector<std::string>>;

/// Is converted before the others, because its records take their totals from the old ledger.
constexpr std::string_view firstHash = "subjects";

/// The other hashes whose records have changed.
Task<std::set<std::string>> laterHashes(Workspace& workspace, const MigrationFacts& facts);

/// What converting a page of one of those writes. `page` has fields and values in turn. Records that are of
/// format 2 already, or damaged, stay as they are.
Task<HashWrites> convertPage(Workspace& workspace, const MigrationFacts& facts, const std::string& hash,
                             std::span<const Reply> page);

} // namespace headgate
