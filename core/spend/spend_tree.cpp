#include "core/spend/spend_tree.h"

#include "core/base/decimal.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostTopRows = 500;
constexpr std::size_t mostChildRows = 1500; ///< Of all rows together, but see the next two.
constexpr std::size_t leastChildrenEach = 5;
constexpr std::size_t mostChildrenEach = 50;

/// Gives `node` the dearest of the named rows as its children.
template <typename Rows, typename TotalsOf>
void adoptDearest(SpendNode& node, const Rows& rows, std::size_t most, TotalsOf totalsOf) {
    std::vector<std::pair<const Totals*, const std::string*>> ranked;
    ranked.reserve(rows.size());
    for (const auto& [name, row] : rows) {
        ranked.emplace_back(&std::invoke(totalsOf, row), &name);
    }
    const std::size_t shown =
        ranked.size() <= most + 1 ? ranked.size() : most; // "1 more" would save nothing.
    std::ranges::partial_sort(
        ranked, ranked.begin() + static_cast<std::ptrdiff_t>(shown), [](const auto& one, const auto& other) {
            return std::tie(other.first->spent, *one.second) < std::tie(one.first->spent, *other.second);
        });
    for (const auto& [totals, name] : std::span(ranked).first(shown)) {
        node.places[*name] = node.children.size();
        node.children.emplace_back(*name, *totals);
    }
    node.childrenLeftOut = ranked.size() - shown;
}

/// Returns what the node gained: the calls that ended between the two readings.
Totals graftInto(SpendNode& node, SpendNode& finer, std::size_t depth) {
    Totals gained;
    if (depth == 0) {
        if (finer.totals.requests + finer.totals.refused >= node.totals.requests + node.totals.refused) {
            gained.add(finer.totals).add(node.totals, -1);
        }
        node.children = std::move(finer.children);
        node.places = std::move(finer.places);
        node.childrenLeftOut = finer.childrenLeftOut;
    } else {
        for (SpendNode& child : node.children) {
            if (SpendNode* same = finer.child(child.name)) {
                gained.add(graftInto(child, *same, depth - 1));
            }
        }
    }
    node.totals.add(gained);
    return gained;
}

void subtractRow(SpendRow& rest, const SpendRow& row) {
    rest.totals.add(row.totals, -1);
    rest.compared.add(row.compared, -1);
    rest.earlier =
        rest.earlier && row.earlier ? std::optional(rest.earlier->add(*row.earlier, -1)) : std::nullopt;
    rest.bars.resize(std::min(rest.bars.size(), row.bars.size()));
    for (const auto& [left, taken] : std::views::zip(rest.bars, row.bars)) {
        left = std::max(left - taken, Money());
    }
}

} // namespace

SpendNode* SpendNode::child(const std::string& childName) {
    const auto found = places.find(childName);
    return found == places.end() ? nullptr : &children[found->second];
}

void SpendNode::add(const PeriodRoles& roles, const Totals& used, bool isBlocked) {
    if (roles.isCompared) {
        compared.add(used);
    }
    if (roles.isEarlier) {
        earlier.add(used);
    }
    if (roles.bar) {
        bars.resize(std::max(bars.size(), *roles.bar + 1));
        bars[*roles.bar] += used.spent;
    }
    if (roles.pastDay) {
        past.add(*roles.pastDay, used.spent.nanos(), isBlocked);
    }
}

void SpendRanking::add(const UsageEntry& entry) {
    all_.add(entry.row.totals);
    if (!by_.empty()) {
        Row& row = rows_[entry.nameBy(by_.front())];
        row.totals.add(entry.row.totals);
        if (by_.size() > 1) {
            row.children[entry.nameBy(by_.back())].add(entry.row.totals);
        }
    }
}

SpendNode SpendRanking::tree() const {
    SpendNode root{.totals = all_};
    adoptDearest(root, rows_, mostTopRows, &Row::totals);
    for (SpendNode& node : root.children) {
        adoptDearest(node, rows_.at(node.name).children,
                     std::clamp(mostChildRows / root.children.size(), leastChildrenEach, mostChildrenEach),
                     std::identity());
    }
    return root;
}

void graft(SpendNode& tree, SpendNode finer, std::size_t depth) {
    graftInto(tree, finer, depth);
}

void addRestRows(SpendRow& row, const SpendNode& node) {
    if (row.rows.empty()) {
        return;
    }
    SpendRow rest{.label = node.childrenLeftOut > 0
                               ? groupThousands(std::to_string(node.childrenLeftOut)) + " more"
                               : "others",
                  .isRest = true,
                  .totals = row.totals,
                  .compared = row.compared,
                  .earlier = row.earlier,
                  .bars = row.bars};
    for (const auto& [child, childNode] : std::views::zip(row.rows, node.children)) {
        addRestRows(child, childNode);
        subtractRow(rest, child);
    }
    if (rest.totals != Totals()) {
        row.rows.push_back(std::move(rest));
    } else if (rest.earlier && rest.earlier->spent > Money()) {
        rest.label = "only earlier";
        row.rows.push_back(std::move(rest));
    }
}

} // namespace headgate
