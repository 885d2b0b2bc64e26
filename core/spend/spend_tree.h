#pragma once

#include "core/spend/spend_plan.h"
#include "core/trends/forecast.h"

#include <unordered_map>

// A tree is read in two passes, so that its memory does not grow with the users: the first ranks the rows by
// their spend in the period, and the second fills in those that are shown.
namespace headgate {

struct SpendNode {
    std::string name;
    Totals totals;
    Totals compared;
    Totals earlier;
    bool knowsChange = true;
    bool knowsBars = true;
    std::vector<Money> bars;
    PastDays past;
    std::vector<SpendNode> children;                     ///< The dearest first.
    std::unordered_map<std::string, std::size_t> places; ///< Of the children, by name.
    std::size_t childrenLeftOut = 0;
    std::set<std::size_t> comparedIn; ///< The periods of the comparison in which the ledger has this.

    SpendNode* child(const std::string& childName);

    /// The totals of the period are those of the ranking, which were read at one time for all rows.
    void add(const PeriodRoles& roles, const Totals& used, bool isBlocked);
};

class SpendRanking {
public:
    explicit SpendRanking(std::vector<Dimension> by) : by_(std::move(by)) {}

    void add(const UsageEntry& entry);

    /// The rows that are shown, with their totals.
    SpendNode tree() const;

private:
    struct Row {
        Totals totals;
        std::map<std::string, Totals> children;
    };

    std::vector<Dimension> by_;
    Totals all_;
    std::unordered_map<std::string, Row> rows_;
};

/// Calls `visit` with each node that an entry counts towards, and with its depth. The root's is 0.
template <typename Visitor>
void forEachNodeOf(SpendNode& root, std::span<const Dimension> by, const UsageEntry& entry, Visitor visit) {
    SpendNode* node = &root;
    for (std::size_t depth = 0; node != nullptr; ++depth) {
        visit(*node, depth);
        node = depth < by.size() ? node->child(entry.nameBy(by[depth])) : nullptr;
    }
}

/// Gives the nodes of `tree` at `depth` the children that they have in `finer`, which was read a moment
/// later.
void graft(SpendNode& tree, SpendNode finer, std::size_t depth);

/// Adds to each row with children a last one for what those leave of it, if that is anything.
void addRestRows(SpendRow& row, const SpendNode& node);

} // namespace headgate
