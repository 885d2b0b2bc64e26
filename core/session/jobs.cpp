#include "core/session/jobs.h"

#include "core/admin/audit.h"
#include "core/admin/keys.h"
#include "core/admin/operations.h"
#include "core/billing/chargeback.h"
#include "core/billing/reconcile.h"
#include "core/doctor/doctor.h"
#include "core/monitor/trial.h"
#include "core/session/backend.h"
#include "core/watch/watch_changes.h"

#include <thread>

namespace headgate::job {
namespace {

constexpr int findAttempts = 5;
constexpr Duration betweenFindAttempts = 100ms;

} // namespace

Job<Applied> applyPolicy(const PolicyEdit& edit) {
    return [=](Backend& backend) -> Applied {
        try {
            return backend.write(headgate::applyPolicy(backend.workspace(), edit));
        } catch (const BudgetRefill& refill) {
            return std::unexpected(refill);
        }
    };
}

Job<PolicyVersion> rollBack(PolicyVersion version, PolicyVersion base, const Signature& signature) {
    return [=](Backend& backend) {
        return backend.write(headgate::rollBack(backend.workspace(), version, base, signature));
    };
}

Job<std::vector<AuditEntry>> readVersions() {
    return [](Backend& backend) { return backend.read(headgate::readVersions(backend.workspace())); };
}

Job<std::vector<AuditEntry>> readAudit() {
    return [](Backend& backend) { return backend.read(headgate::readAudit(backend.workspace())); };
}

Job<std::vector<Change>> changesIn(PolicyVersion version) {
    return [=](Backend& backend) { return backend.read(headgate::changesIn(backend.workspace(), version)); };
}

Job<std::vector<Change>> diffVersions(PolicyVersion from, PolicyVersion to) {
    return
        [=](Backend& backend) { return backend.read(headgate::diffVersions(backend.workspace(), from, to)); };
}

Job<std::optional<Instant>> block(const BlockOrder& order, const Signature& signature) {
    return [=](Backend& backend) {
        return backend.write(headgate::block(backend.workspace(), order, signature));
    };
}

Job<void> unblock(const Subject& subject, const Signature& signature) {
    return
        [=](Backend& backend) { backend.write(headgate::unblock(backend.workspace(), subject, signature)); };
}

Job<Limits> resetBucket(const Subject& subject, const std::string& bucketId, const Signature& signature) {
    return [=](Backend& backend) {
        return backend.write(resetBuckets(backend.workspace(), subject, signature, bucketId));
    };
}

Job<Granted> grant(const Grant& order, const Signature& signature) {
    return [=](Backend& backend) {
        return backend.write(headgate::grant(backend.workspace(), order, signature));
    };
}

Job<std::vector<UnconfirmedCall>> listUnconfirmed() {
    return [](Backend& backend) { return backend.read(headgate::listUnconfirmed(backend.workspace())); };
}

Job<Released> releaseHolds(const std::vector<std::string>& ids, const Signature& signature) {
    return [=](Backend& backend) {
        return backend.write(headgate::releaseHolds(backend.workspace(), ids, signature));
    };
}

Job<void> changeWatchedKey(const WatchedKey& key, WatchChange change) {
    return [=](Backend& backend) {
        backend.write(headgate::changeWatchedKey(backend.workspace().redis(), key, change));
    };
}

Job<std::vector<ClientKey>> listKeys() {
    return [](Backend& backend) { return backend.read(headgate::listKeys(backend.workspace())); };
}

Job<std::string> createKey(const KeyOrder& order) {
    return [=](Backend& backend) { return backend.write(headgate::createKey(backend.workspace(), order)); };
}

Job<void> revokeKey(const std::string& id) {
    return [=](Backend& backend) { backend.write(headgate::revokeKey(backend.workspace(), id)); };
}

Job<std::vector<std::string>> listWorkspaces() {
    return
        [](Backend& backend) { return backend.read(headgate::listWorkspaces(backend.workspace().redis())); };
}

Job<WorkspaceAddress> workspaceAddress() {
    return [](Backend& backend) { return backend.workspace().address(); };
}

Job<PolicyVersion> createWorkspace() {
    return &Backend::createWorkspace;
}

Job<std::vector<Finding>> examine() {
    return [](Backend& backend) {
        std::map<std::string, ApiTarget> relays;
        if (const Profile& profile = backend.profile(); !profile.apiUrl.empty()) {
            relays.emplace(profile.isGateway ? "gateway" : defaultRelay,
                           ApiTarget::parse(profile.apiUrl, {}));
        }
        return backend.read(headgate::examine(backend.workspace(), std::move(relays)));
    };
}

Job<Reconciliation> reconcile(const std::string& path, const std::string& relay) {
    return [=](Backend& backend) {
        return backend.read(headgate::reconcile(backend.workspace(), readProviderExportFile(path), relay));
    };
}

Job<Statement> drawUpStatement(const StatementQuery& query) {
    return
        [=](Backend& backend) { return backend.read(headgate::drawUpStatement(backend.workspace(), query)); };
}

Job<std::vector<Trial>> tryCalls(const std::vector<ChatPrompt>& calls) {
    return [calls](Backend& backend) {
        std::vector<Trial> trials;
        trials.reserve(calls.size());
        for (const ChatPrompt& call : calls) {
            trials.push_back(backend.read(tryCall(
                backend.workspace(),
                {{Subject::Kind::User, call.user, call.service}, call.body(), call.priority, call.maxCost})));
        }
        return trials;
    };
}

Job<std::optional<CallRecord>> findCall(const std::string& id) {
    return [id](Backend& backend) {
        for (int attempt = 1;; ++attempt) {
            std::optional<CallRecord> call = backend.read(headgate::findCall(backend.workspace(), id));
            if (call || attempt == findAttempts) {
                return call;
            }
            std::this_thread::sleep_for(betweenFindAttempts);
        }
    };
}

} // namespace headgate::job
