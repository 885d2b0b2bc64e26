#include "core/limiter/admit.h"

#include "core/limiter/receipt.h"

#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

} // namespace

Admit::Admit(const AdmitRequest& request, const WaitingRoom::Ticket* ticket)
    : request_(request), ticket_(ticket), lineage_(request.rules->lineage) {
    const auto partyFor = [this](Scope&& scope) {
        std::string key = lineage_.keyOf(scope.subject);
        return Party{std::move(scope), std::move(key)};
    };
    std::vector<Scope> scopes = scopesOf(*request.rules->policy, request.caller);
    callers_.reserve(scopes.size());
    for (Scope& scope : scopes) {
        callers_.push_back(partyFor(std::move(scope)));
    }
    for (const Offer& offer : request.offers) {
        models_.push_back(partyFor(scopeOf(*request.rules->policy, {Kind::Model, offer.model})));
    }
}

bool Admit::keepsRecordFor(const Party& party, const std::string& model) const {
    return (party.subject.kind == Kind::User && request_.rules->modelsLimitedPerUser.contains(model)) ||
           std::ranges::any_of(party.limits,
                               [&](const Scope::Entry& entry) { return party.countsFor(entry, model); });
}

std::string Admit::recordFor(const Party& party, const std::string& model) const {
    return recordName(party.key, lineage_.idOf(Kind::Model, model));
}

std::vector<std::string> Admit::modelRecords(const std::string& model) const {
    std::vector<std::string> names;
    for (const Party& party : callers_) {
        if (keepsRecordFor(party, model)) {
            names.push_back(recordFor(party, model));
        }
    }
    return names;
}

std::string Admit::givenPlan() const {
    const std::optional<std::string>& plan = request_.caller.givenPlan;
    if (!plan) {
        return {};
    }
    return plan->empty() ? std::string(emptyGivenPlan) : lineage_.idOf(Kind::Plan, *plan);
}

std::string Admit::serviceKey() const {
    return request_.caller.service.empty() ? "" : lineage_.keyOf({Kind::User, request_.caller.service});
}

std::string Admit::attribution() const {
    const Caller& caller = request_.caller;
    Attribution attribution{.plan = lineage_.idOf(Kind::Plan, caller.plan),
                            .team = lineage_.idOf(Kind::Team, caller.team),
                            .service = lineage_.idOf(Kind::User, caller.service),
                            .tag = request_.tag,
                            .route = request_.route,
                            .isTest = request_.isTest};
    if (!caller.service.empty()) {
        const Caller service = serviceCaller(*request_.rules->policy, caller.service);
        attribution.servicePlan = lineage_.idOf(Kind::Plan, service.plan);
        attribution.serviceTeam = lineage_.idOf(Kind::Team, service.team);
    }
    return pack(attribution);
}

OfferRow Admit::offerRow(LimitLists& lists, std::size_t index) const {
    const Offer& offer = request_.offers[index];
    const Model& model = *request_.rules->policy->models.find(offer.model);
    return {.number = static_cast<std::int64_t>(index + 1),
            .model = lineage_.idOf(Kind::Model, offer.model),
            .subject = models_[index].key,
            .list = lists.add(models_[index]),
            .relay = model.relay,
            .modelRecords = modelRecords(offer.model),
            .input = offer.input,
            .inputAtLeast = offer.inputAtLeast.value_or(offer.input),
            .tokens = offer.tokens(),
            .cap = offer.cap,
            .wantsBudgets = offer.wantsBudgets,
            .mostUsd = offer.mostCost(),
            .estimate = offer.estimate(),
            .likelyUsd = offer.likelyCost.value_or(offer.held()),
            .heldUsd = offer.held(),
            .leastScale = toMillionths(model.adaptive.min),
            .mostScale = toMillionths(model.adaptive.max),
            .quote = request_.receipt ? Quote::of(request_, offer).packed() : ""};
}

AdmitStep Admit::step(LimitLists& lists) const {
    AdmitStep step{.id = request_.id,
                   .priority = request_.priority,
                   .stamp = request_.rules->stamp,
                   .keyExpiresAt = request_.keyExpiresAt,
                   .service = serviceKey(),
                   .givenPlan = givenPlan(),
                   .key = request_.caller.key,
                   .attribution = attribution(),
                   .openings = openings};
    for (const Party& party : callers_) {
        step.subjects.push_back(party.key);
        step.lists.push_back(lists.add(party));
    }
    for (std::size_t index = 0; index < request_.offers.size(); ++index) {
        step.offers.push_back(offerRow(lists, index));
    }
    if (ticket_ != nullptr) {
        step.rank = ticket_->rank();
        for (const std::vector<Party>* parties : {&callers_, &models_}) {
            for (const Party& party : *parties) {
                ticket_->addNeedsAhead(step.ahead, party.key);
            }
        }
    }
    if (request_.firstTried) {
        step.firstTried = lineage_.idOf(Kind::Model, *request_.firstTried);
    }
    if (const auto& receipt = request_.receipt) {
        step.receipt = {receipt->name, lineage_.idOf(Kind::User, receipt->owner), receipt->lifetime};
    }
    if (request_.budgetGuess) {
        step.budgetRange = request_.budgetGuess->range;
    }
    return step;
}

HoldRecord Admit::holdFor(std::size_t offer, Instant admittedAt, QDate day) const {
    const Offer& chosen = request_.offers.at(offer);
    const Model* model = request_.rules->policy->models.find(chosen.model);
    HoldRecord hold{.day = day,
                    .stamp = request_.rules->stamp,
                    .key = request_.caller.key,
                    .attribution = attribution(),
                    .model = lineage_.idOf(Kind::Model, chosen.model),
                    .relay = model == nullptr ? "" : model->relay,
                    .input = chosen.input,
                    .tokens = chosen.tokens(),
                    .mostUsd = chosen.mostCost(),
                    .estimate = chosen.estimate(),
                    .likelyUsd = chosen.likelyCost.value_or(chosen.held()),
                    .heldUsd = chosen.held(),
                    .admittedAt = admittedAt};
    hold.records.reserve(callers_.size() + 1);
    for (const Party& party : callers_) {
        hold.records.push_back(party.key);
    }
    if (model != nullptr) {
        hold.records.push_back(models_[offer].key);
        hold.records.append_range(modelRecords(chosen.model));
    }
    return hold;
}

LateAdmission Admit::lateAdmission(std::size_t offer, Instant admittedAt) const {
    const Calendar& calendar = request_.rules->calendar;
    LateAdmission late{holdFor(offer, admittedAt, calendar.dateAt(admittedAt))};
    LimitLists lists(*request_.rules, {.wallTime = calendar.wallTimeAt(admittedAt)});
    const auto add = [&](const Party& party) {
        late.subjects.push_back(party.key);
        late.lists.push_back(lists.add(party));
    };
    std::ranges::for_each(callers_, add);
    add(models_[offer]);
    late.packedLists = lists.take();
    return late;
}

const Admit::Party& Admit::partyOf(const std::string& key, std::int64_t offer) const {
    const auto caller = std::ranges::find(callers_, key, &Party::key);
    return caller == callers_.end() ? models_.at(static_cast<std::size_t>(offer - 1)) : *caller;
}

Obstacle Admit::obstacleOf(const ObstacleRow& row, std::int64_t offer) const {
    const Party& party = partyOf(row.subject, offer);
    const Scope::Entry entry = row.position == 0
                                   ? Scope::Entry{&adaptiveLimit()}
                                   : party.limits.at(static_cast<std::size_t>(row.position - 1));
    const Unit unit = entry.limit->unit();
    Obstacle obstacle{.subject = party.subject,
                      .owner = party.ownerOf(entry),
                      .limit = *entry.limit,
                      .capacity = {unit, row.capacity},
                      .used = {unit, row.used},
                      .need = {unit, row.need},
                      .wait = row.wait,
                      .isAdaptive = row.position == 0,
                      .held = {unit, row.held},
                      .unconfirmed = row.unconfirmed};
    obstacle.limit.amount.count = row.amount;
    return obstacle;
}

Verdict Admit::verdictOf(const VerdictRow& row) const {
    Verdict verdict{.kind = row.kind,
                    .offer = static_cast<std::size_t>(std::max<std::int64_t>(row.offer - 1, 0)),
                    .limitsChecked = row.limitsChecked,
                    .requests = row.requests,
                    .tokens = row.tokens};
    for (const BudgetRow& budget : row.budgets) {
        const Party& party = partyOf(budget.subject, budget.offer);
        const Limit& limit = *party.limits.at(static_cast<std::size_t>(budget.position - 1)).limit;
        verdict.budgets.emplace_back(budgetKey(limit.bucketId(), party.subject.key()), budget.unspent,
                                     budget.held, budget.calls);
    }
    if (row.obstacle) {
        verdict.obstacle = obstacleOf(*row.obstacle, row.offer);
        verdict.bottleneck = row.bottlenecks.at(0);
        verdict.alternatives.assign(row.bottlenecks.begin() + 1, row.bottlenecks.end());
    }
    return verdict;
}

} // namespace headgate
