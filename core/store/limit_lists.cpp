#include "core/store/limit_lists.h"

#include "core/store/protocol.h"

namespace headgate {

LimitRow LimitLists::rowOf(const Scope& scope, const Limit& limit) const {
    const bool isOfModel = scope.subject.kind == Subject::Kind::Model;
    const std::string model = isOfModel ? "" : rules_.lineage.idOf(Subject::Kind::Model, limit.model);
    std::string id = limit.bucketId();
    id.resize(std::min(id.find('@'), id.size()));
    const Quantity amount = limit.amountAt(time_);
    const bool watches = limit.mode == Mode::Watch;
    return {{.algorithm = limit.algorithm,
             .unit = limit.unit(),
             .span = limit.per.length,
             .amount = amount.count,
             .capacity = amount.count == 0 ? 0 : limit.burst.value_or(amount).count,
             .calendarFlag = calendarFlag(limit.unit(), limit.per.length, limit.mode),
             .basis = std::max(scope.limitedSince, model.empty() ? 0 : modelBasis_),
             .watches = watches,
             .countsCached = limit.countCached,
             .holdsEstimate = limit.hold == HoldBasis::Estimate,
             .isOverallBudget = limit.unit() == Unit::Usd && !watches && !isOfModel && model.empty(),
             .id = id},
            limit.pace,
            model.empty() ? id : id + '@' + model,
            model};
}

std::int64_t LimitLists::numberOf(std::string list) {
    return numbers_.try_emplace(std::move(list), std::ssize(numbers_) + 1).first->second;
}

std::int64_t LimitLists::add(const Scope& scope) {
    std::string list;
    for (const Scope::Entry& entry : scope.limits) {
        std::string& row = limitRows_[entry.limit];
        if (row.empty()) {
            row = pack(rowOf(scope, *entry.limit));
        }
        list += row;
    }
    return numberOf(std::move(list));
}

std::int64_t LimitLists::addForRecord(const Scope& scope, std::string_view model) {
    std::string list;
    for (const Scope::Entry& entry : scope.limits) {
        if (scope.countsFor(entry, model)) {
            std::string& row = recordLimits_[entry.limit];
            if (row.empty()) {
                row = pack<RecordLimit>(rowOf(scope, *entry.limit));
            }
            list += row;
        }
    }
    return list.empty() ? 0 : numberOf(std::move(list));
}

std::vector<std::string> LimitLists::take() {
    std::vector<std::string> lists(numbers_.size());
    while (!numbers_.empty()) {
        auto list = numbers_.extract(numbers_.begin());
        lists[static_cast<std::size_t>(list.mapped() - 1)] = std::move(list.key());
    }
    return lists;
}

} // namespace headgate
