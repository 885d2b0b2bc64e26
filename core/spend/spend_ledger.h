#pragma once

#include "core/spend/causes.h"
#include "core/spend/spend_tree.h"
#include "core/trends/usual_days.h"

namespace headgate {

/// The passes through the ledger that one report needs.
class SpendLedger {
public:
    /// Is told now and then what share of a pass is done. It may throw, to end the reading.
    using OnProgress = std::function<void(double share)>;

    /// A tree, and what only its root has.
    struct Overview {
        SpendNode root;
        std::vector<Money> earlierOfBars;
        std::map<std::string, TokenCount> cachedByModel;
        std::map<std::string, Spender> teams; ///< Each as one spender.
        bool lacksUsers = false;
    };

    SpendLedger(Workspace& workspace, RulesPtr rules, const SpendReport& outline, OnProgress onProgress);

    Task<Overview> readOverview(Book book, std::vector<Dimension> by);

    /// Adds to the overview's tree the levels from `depth` down, which only the users' accounts tell apart.
    Task<> readUsers(Overview& overview, std::size_t depth);

    /// The teams, with their top spenders of both periods apart.
    Task<Comparison> readComparison(std::map<std::string, Spender> teams);

private:
    using Accounts = std::optional<std::vector<std::string>>;
    using Visitor = std::function<void(const UsageEntry&, const PeriodRoles&)>;

    /// Visits the entries that pass the filters. Returns as scanUsage does.
    Task<std::set<std::size_t>> scan(const SpendPlan& plan, Book book, Accounts accounts, Visitor visit);
    Task<SpendNode> rank(Book book, std::vector<Dimension> by, bool& lacksUsers);
    Task<> forgetBlockedUsers(SpendNode& root, std::vector<Dimension> by);
    Task<std::vector<std::string>> topSpenders();
    Accounts accountsOf(const SpendNode& root) const;

    Workspace& workspace_;
    RulesPtr rules_;
    const SpendReport& outline_;
    LastingBlocks blocks_;
    OnProgress onProgress_;
};

} // namespace headgate
