#pragma once

#include "core/ledger/journal.h"
#include "core/ledger/ledger.h"
#include "core/limiter/readings.h"

// Reading buckets. All of it works for a Redis user who may not write.
namespace headgate {

/// Reads subjects under the current policy. Each run of up to 500 of them is one instant.
Task<Inspection> inspect(Workspace& workspace, std::vector<Subject> subjects);

/// A user's limits depend on the plan that a service has given, so a user whose plan is not known is read
/// twice.
struct KnownSubject {
    Subject subject;
    std::optional<std::string> givenPlan;
};
Task<Inspection> inspectKnown(Workspace& workspace, std::vector<KnownSubject> subjects);

/// Reads the buckets of these scopes of `policy`, which need not be the current one.
Task<Inspection> inspectScopes(Workspace& workspace, PolicyPtr policy, std::vector<Scope> scopes);

/// The share spent of the most used of the budgets that a caller's calls draw on.
Task<double> budgetUsedBy(Workspace& workspace, PolicyPtr policy, Caller caller);

/// The caller for a console that calls as a user: it takes the plan that a service key last gave for that
/// one.
Task<Caller> standInFor(Workspace& workspace, const Policy& policy, Subject user);

/// The users that the policy lists, and those who have called in the last month, in order.
Task<std::vector<KnownSubject>> knownUsers(Workspace& workspace);
Task<bool> isKnownUser(Workspace& workspace, Subject user);

/// Those whose calls fail because a record of theirs cannot be read. A reset starts it afresh.
Task<std::vector<Subject>> findDamagedSubjects(Workspace& workspace);

} // namespace headgate
