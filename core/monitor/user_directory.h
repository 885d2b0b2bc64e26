#pragma once

#include "core/ledger/ledger.h"
#include "core/monitor/view.h"

#include <unordered_map>

namespace headgate {

struct UserRow {
    std::string name;
    std::string plan;
    std::string team;
    Totals totals;
    std::vector<LedgerRow> byModel;
};

using UserPtr = std::shared_ptr<const UserRow>;

struct UserList {
    /// Those that the query accepts, in its order. The same pointer means the same order.
    std::shared_ptr<const std::vector<UserPtr>> rows = std::make_shared<const std::vector<UserPtr>>();
    /// Newer figures for those on screen and in focus.
    std::map<std::string, UserPtr> fresh;
    std::int64_t known = 0;
    Money spentByAll;
    std::optional<double> progress; ///< While the ledger is being read through.
};

/// Every user of a period. The ledger is read through, a slice at a time, when the query changes; after that
/// only the top spenders and the rows on screen are, so that the load does not follow the number of users.
class UserDirectory {
public:
    Task<UserList> read(Workspace& workspace, RulesPtr rules, const View& view);

private:
    void startOver(const Policy& policy, const std::string& period);
    Task<> scanSome(Workspace& workspace);
    Task<> readAgain(Workspace& workspace, std::vector<std::string> keys);
    void note(const std::string& key, const std::string& record);
    void arrange(const UserQuery& query);

    PolicyPtr policy_;
    std::string period_;
    UserQuery query_;
    std::unordered_map<std::string, UserPtr> users_;
    std::optional<std::string> cursor_;
    std::int64_t scanned_ = 0;
    Instant scannedAt_;
    Instant readAt_;
    Instant arrangedAt_;
    UserList list_;
};

} // namespace headgate
