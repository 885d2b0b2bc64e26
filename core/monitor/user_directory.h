#pragma once

#include "core/ledger/ledger.h"
#include "core/monitor/user_list.h"

#include <unordered_map>

namespace headgate {

/// Every user of a period. The ledger is read through, a slice at a time, when the query changes; after that
/// only the top spenders and the rows on screen are, so that the load does not follow the number of users.
class UserDirectory {
public:
    Task<UserList> read(Workspace& workspace, RulesPtr rules, const UserQuery& query,
                        const UsersOnScreen& onScreen);

private:
    void startOver(const Policy& policy, const std::string& period);
    Task<> scanSome(Workspace& workspace);
    Task<> readAgain(Workspace& workspace, std::vector<std::string> keys);
    Task<> readPlansOfMoved(Workspace& workspace);
    void note(const Subject& subject, LedgerRows rows);
    void arrange(const UserQuery& query);

    PolicyPtr policy_;
    std::string period_;
    UserQuery query_;
    std::unordered_map<std::string, UserPtr> users_;
    std::vector<Subject> moved_; ///< Just noted, with calls under several plans.
    std::optional<std::string> cursor_;
    std::int64_t scanned_ = 0;
    Instant scannedAt_;
    Instant readAt_;
    Instant arrangedAt_;
    UserList list_;
};

} // namespace headgate
