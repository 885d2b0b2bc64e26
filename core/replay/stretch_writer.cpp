#include "core/replay/stretch_writer.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

/// A limit on requests that keeps its own count has all it needs once a call is admitted.
bool countsEndings(const Limit* limit) {
    return limit->unit() != Unit::Requests || limit->algorithm == Algorithm::Calendar;
}

} // namespace

StretchWriter::StretchWriter(const Recording& recording, const Replanned& replanned, const Reach& reach,
                             const Policy& policy)
    : recording_(recording), replanned_(replanned), reach_(reach), policy_(policy),
      countsEndings_(std::ranges::any_of(reach.limits, countsEndings)),
      limitedModels_(std::from_range, reach.limits | std::views::transform(&Limit::model)) {
    using Likeness = std::vector<std::pair<std::string, std::vector<Scope::Entry>>>;
    std::map<Likeness, std::size_t> kindNumbers;
    for (const Caller& caller : replanned.callers) {
        std::vector<Scope> scopes;
        Likeness likeness;
        for (Scope& scope : scopesOf(policy, caller)) {
            std::string key = keyIfInReach(scope.subject);
            if (scopes.empty()) {
                members_.push_back({.user = key});
                key.resize(std::min<std::size_t>(key.size(), 1)); // It matters only whether there is a user.
            } else if (key.empty()) {
                continue;
            }
            likeness.emplace_back(std::move(key), scopes.emplace_back(withinReach(std::move(scope))).limits);
        }
        const auto [kind, isNew] = kindNumbers.try_emplace(std::move(likeness), kinds_.size());
        if (isNew) {
            kinds_.push_back(std::move(scopes));
        }
        members_.back().kind = kind->second;
    }
    for (const std::string& model : policy.models | std::views::keys) {
        models_[model] = withinReach(scopeOf(policy, {Subject::Kind::Model, model}));
    }
}

std::string StretchWriter::keyIfInReach(const Subject& subject) const {
    std::string key = subject.key();
    return reach_.subjects.contains(key) ? key : "";
}

Scope StretchWriter::withinReach(Scope scope) const {
    const bool isInReach = reach_.subjects.contains(scope.subject.key());
    std::erase_if(scope.limits, [&](const Scope::Entry& entry) {
        return !isInReach || !reach_.limits.contains(entry.limit);
    });
    return scope;
}

ReplayRequest StretchWriter::requestOf(LimitLists& lists, std::size_t kind, const Replan& plan) const {
    ReplayRequest request{plan.priority};
    for (const Scope& scope : kinds_[kind]) {
        request.subjects.push_back(keyIfInReach(scope.subject));
        request.lists.push_back(lists.add(scope));
    }
    for (const Replan::Choice& choice : plan.choices) {
        const Scope& scope = models_.at(choice.model);
        const Model& model = *policy_.models.find(choice.model);
        request.offers.push_back({.number = std::ssize(request.offers) + 1,
                                  .model = choice.model,
                                  .subject = keyIfInReach(scope.subject),
                                  .list = lists.add(scope),
                                  .hasOwnRecords = limitedModels_.contains(choice.model),
                                  .leastScale = toMillionths(model.adaptive.min),
                                  .mostScale = toMillionths(model.adaptive.max)});
    }
    return request;
}

ReplayPlan StretchWriter::planOf(LimitLists& lists, ReplayStretch& stretch, std::size_t kind,
                                 const Replan& plan) {
    std::string name = std::to_string(kind) + static_cast<char>(plan.priority);
    Packer offers;
    for (const auto& [model, offer] : plan.choices) {
        (name += '\n') += model;
        if (countsEndings_) {
            offers << offer;
        }
    }
    const auto [number, isNew] =
        requestNumbers_.try_emplace(std::move(name), std::ssize(stretch.requests) + 1);
    if (isNew) {
        stretch.requests.push_back(requestOf(lists, kind, plan));
    }
    return {toMillionths(plan.budgetUsedOver), number->second, offers.take()};
}

ReplayStretch StretchWriter::write(LimitLists& lists, const std::vector<std::size_t>& calls) {
    ReplayStretch stretch{.countsEndings = countsEndings_};
    requestNumbers_.clear();
    Packer packed;
    for (const std::size_t index : calls) {
        const auto& [caller, plans] = replanned_.calls[index];
        const auto& [kind, user] = members_[caller];
        const RecordedCall& recorded = recording_.calls[index];
        const Replan& patient = *std::ranges::max_element(plans, {}, &Replan::patience);
        ReplayCall call{planOf(lists, stretch, kind, plans.front()),
                        user,
                        recorded.arrivedAt,
                        patient.patience,
                        patient.patienceForHolds,
                        recorded.lasts};
        for (const Replan& plan : plans | std::views::drop(1)) {
            (call.laterPlans ? *call.laterPlans : call.laterPlans.emplace())
                .push_back(planOf(lists, stretch, kind, plan));
        }
        packed << call;
    }
    stretch.calls = packed.take();
    return stretch;
}

const std::string& StretchWriter::limitThatRefused(const Replanned::Call& call, const Replan::Choice& choice,
                                                   const FateRow& row) {
    const std::vector<Scope>& scopes = kinds_[members_[call.caller].kind];
    const auto party = static_cast<std::size_t>(row.party - 1);
    const Scope& scope = party < scopes.size() ? scopes[party] : models_.at(choice.model);
    const Scope::Entry& entry = scope.limits.at(static_cast<std::size_t>(row.position - 1));
    std::string& title = titles_[{entry.limit, row.amount}];
    if (title.empty()) {
        Limit limit = *entry.limit;
        limit.amount.count = row.amount;
        title = limitTitle(scope.ownerOf(entry), limit);
    }
    return title;
}

} // namespace headgate
