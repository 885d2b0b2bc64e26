#pragma once

#include "core/admin/audit_entry.h"
#include "core/admin/key_orders.h"
#include "core/admin/orders.h"
#include "core/billing/reconciliation.h"
#include "core/billing/statement.h"
#include "core/client/chat_request.h"
#include "core/doctor/finding.h"
#include "core/ledger/call_record.h"
#include "core/monitor/trial_result.h"
#include "core/policy/diff.h"
#include "core/session/job.h"
#include "core/store/client_key.h"
#include "core/store/workspace_address.h"
#include "core/watch/watch_findings.h"

#include <expected>

// All that the window can ask of a workspace. Most jobs run the function of the same name in core/admin,
// which documents it. A job that writes fails on a read-only connection.
namespace headgate::job {

// The policy and its history.
using Applied = std::expected<PolicyVersion, BudgetRefill>;
Job<Applied> applyPolicy(const PolicyEdit& edit);
Job<PolicyVersion> rollBack(PolicyVersion version, PolicyVersion base, const Signature& signature);
Job<std::vector<AuditEntry>> readVersions();
Job<std::vector<AuditEntry>> readAudit();
Job<std::vector<Change>> changesIn(PolicyVersion version);
Job<std::vector<Change>> diffVersions(PolicyVersion from, PolicyVersion to);

// Blocks, buckets and unconfirmed spend.
Job<std::optional<Instant>> block(const BlockOrder& order, const Signature& signature);
Job<void> unblock(const Subject& subject, const Signature& signature);
Job<Limits> resetBucket(const Subject& subject, const std::string& bucketId, const Signature& signature);
Job<Granted> grant(const Grant& order, const Signature& signature);
Job<std::vector<UnconfirmedCall>> listUnconfirmed();
Job<Released> releaseHolds(const std::vector<std::string>& ids, const Signature& signature);
Job<void> changeWatchedKey(const WatchedKey& key, WatchChange change);

// Client keys.
Job<std::vector<ClientKey>> listKeys();
Job<std::string> createKey(const KeyOrder& order);
Job<void> revokeKey(const std::string& id);

// The connection.
Job<std::vector<std::string>> listWorkspaces();
Job<WorkspaceAddress> workspaceAddress();

/// Creates the workspace from the starter policy.
Job<PolicyVersion> createWorkspace();

/// What `headgatectl doctor` finds, with the profile's relay or gateway.
Job<std::vector<Finding>> examine();

/// Reads a provider's export, and sets it beside the ledger. `relay` may be empty.
Job<Reconciliation> reconcile(const std::string& path, const std::string& relay);
Job<Statement> drawUpStatement(const StatementQuery& query);

/// A trial for each call. Nothing is sent or held.
Job<std::vector<Trial>> tryCalls(const std::vector<ChatPrompt>& calls);

/// A stream that was stopped is booked a moment later, so this waits briefly for the call to appear.
Job<std::optional<CallRecord>> findCall(const std::string& id);

} // namespace headgate::job
