#pragma once

#include "core/policy/lineage.h"

namespace headgate {

/// A model, plan, team or user that goes on under another name.
struct Rename {
    Subject::Kind kind = Subject::Kind::User;
    std::string from;
    std::string to;

    bool operator==(const Rename&) const = default;
};

/// The renames that an edit makes: those that `formerly` states for the first time, and those that an older
/// file takes back.
std::vector<Rename> renamesBetween(const Lineage& current, const Policy& before, const Policy& after);

/// Changes the names of the entries and every reference to them, all at once, so that two names can be
/// swapped.
Policy withNewNames(Policy policy, std::span<const Rename> renames);

/// Adds the old name to `formerly` in the entry that has the new one.
void noteFormerName(Policy& policy, const Rename& rename);

/// Renames a subject so that it keeps its usage. A model whose name was also its name at the relay keeps
/// that, as `upstream_name` and as an alias. Throws BadInput if the old name is unknown or the new one taken.
void renameSubject(Policy& policy, const Rename& rename);

/// A subject that an edit removes, and one of its kind that the edit adds with a like budget.
struct Replacement {
    Rename rename;  ///< The rename that the edit may have meant.
    Limits budgets; ///< Those of the removed subject that would start again.
};

/// `next` is the lineage of `after`.
std::vector<Replacement> replacementsIn(const Policy& before, const Lineage& current, const Policy& after,
                                        const Lineage& next);

} // namespace headgate
