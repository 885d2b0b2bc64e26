#include "core/limiter/steps.h"

#include "core/limiter/receipt.h"

#include <algorithm>

namespace headgate {

Packer& operator<<(Packer& out, const Bill& bill) {
    return out.arrayOf(bill.outcome, bill.usage.input, bill.usage.output, bill.usage.cached, bill.cost);
}

namespace step {
namespace {

/// As in resources/lua/run.lua.
enum class Action { Admit, Settle, Cancel, Book, Heartbeat, Leave, SettleReceipt, Hint };

std::optional<Headroom> unpackHeadroom(Unpacker fields) {
    if (fields.atEnd()) {
        return std::nullopt;
    }
    Headroom headroom;
    fields >> headroom.capacity >> headroom.remaining >> headroom.untilFull;
    return headroom;
}

Bottleneck unpackBottleneck(Unpacker fields) {
    Bottleneck bottleneck;
    fields >> bottleneck.subjectKey >> bottleneck.bucketId >> bottleneck.need >> bottleneck.callsAhead >>
        bottleneck.worthAskingIn;
    return bottleneck;
}

std::vector<BudgetReport> unpackBudgets(Unpacker& fields) {
    std::vector<BudgetReport> budgets;
    for (Unpacker list = fields.array(); !list.atEnd();) {
        Unpacker row = list.array();
        const auto bucketId = row.next<std::string>();
        BudgetReport& budget =
            budgets.emplace_back(BudgetReport{budgetKey(bucketId, row.next<std::string>())});
        row >> budget.unspent >> budget.held >> budget.calls;
    }
    return budgets;
}

void appendKeys(std::vector<std::string>& keys, const std::vector<Scope>& scopes) {
    for (const Scope& scope : scopes) {
        keys.push_back(scope.subject.key());
    }
}

std::optional<std::string> receiptName(const AdmitRequest& request) {
    return request.receipt ? std::optional(request.receipt->name) : std::nullopt;
}

// Packed apart, because the script hardly ever needs them.
std::string termsOf(const AdmitRequest& request, const std::string& model, const Booking& booking) {
    const Policy& policy = *request.rules->policy;
    std::vector<Scope> scopes = scopesOf(policy, request.caller);
    scopes.push_back(scopeOf(policy, {Subject::Kind::Model, model}));
    std::vector<std::string> subjects;
    appendKeys(subjects, scopes);
    Packer terms;
    terms << booking.admittedAt << booking.day << subjects << request.caller.plan << request.caller.team
          << model << request.route;
    if (request.isUnchecked) {
        LimitLists lists(request.rules->calendar.wallTimeAt(booking.admittedAt));
        const std::string row = lists.row(scopes);
        lists.appendTo(terms);
        terms << row;
    }
    return terms.bytes();
}

} // namespace

Admit::Admit(const AdmitRequest& request, const WaitingRoom::Place* place)
    : request_(request), place_(place), scopes_(scopesOf(*request.rules->policy, request.caller)) {
    for (const Offer& offer : request.offers) {
        modelScopes_.push_back(scopeOf(*request.rules->policy, {Subject::Kind::Model, offer.model}));
    }
}

void Admit::keepOnly(const std::set<const Limit*>& limits, const std::set<Subject>& subjects) {
    if (!subjects.contains(scopes_.front().subject)) {
        scopes_.front().subject.name.clear(); // A call must have a user, so all the others share one.
    }
    for (std::vector<Scope>* scopes : {&scopes_, &modelScopes_}) {
        for (Scope& scope : *scopes) {
            std::erase_if(scope.limits, [&](const Scope::Entry& entry) {
                return !limits.contains(entry.limit) || !subjects.contains(scope.subject);
            });
        }
    }
    const auto isUnlimited = [](const Scope& scope) { return scope.limits.empty(); };
    scopes_.erase(std::remove_if(scopes_.begin() + 1, scopes_.end() - 1, isUnlimited), scopes_.end() - 1);
}

void Admit::pack(Packer& out, LimitLists& lists) const {
    out.arrayOf(Action::Admit, fields(lists));
}

// Lua unpacks a row of values several times faster than an array, which it builds by growing a table.
std::string Admit::fields(LimitLists& lists) const {
    const Caller& caller = request_.caller;
    const auto service = caller.service.empty()
                             ? std::nullopt
                             : std::optional(Subject{Subject::Kind::User, caller.service}.key());
    Packer out;
    out << request_.id << request_.priority << request_.rules->stamp << request_.keyExpiresAt << service
        << caller.givenPlan << caller.plan << caller.team << lists.row(scopes_);
    out.array(request_.offers.size());
    for (std::size_t index = 0; index < request_.offers.size(); ++index) {
        out << packedOffer(lists, index);
    }
    if (place_ == nullptr) {
        out << false << false;
    } else {
        std::vector<std::string> subjects;
        appendKeys(subjects, scopes_);
        appendKeys(subjects, modelScopes_);
        place_->pack(out, subjects);
    }
    out << request_.route << request_.firstTried << receiptName(request_)
        << (request_.receipt ? request_.receipt->lifetime : 0s);
    return out.bytes();
}

std::string Admit::packedOffer(LimitLists& lists, std::size_t index) const {
    const Offer& offer = request_.offers[index];
    const Model& model = *request_.rules->policy->models.find(offer.model);
    Packer out;
    out << offer.model << lists.add(modelScopes_[index]) << offer.input
        << offer.inputAtLeast.value_or(offer.input) << offer.expectedOutput << offer.cap << offer.wantsBudgets
        << offer.mostCost() << offer.asEstimated.with(offer.cap) << offer.likelyCost.value_or(offer.held())
        << offer.held() << toMillionths(model.adaptive.min) << toMillionths(model.adaptive.max)
        << (request_.receipt ? Receipt::Terms::of(request_, offer).packed() : "");
    return out.bytes();
}

Obstacle Admit::unpackObstacle(Unpacker& fields, std::size_t offer) const {
    const auto own =
        std::ranges::find(scopes_, Subject::fromKey(fields.next<std::string>()), &Scope::subject);
    const Scope& scope = own == scopes_.end() ? modelScopes_.at(offer) : *own;
    // The script counts a list's limits from 1.
    const auto position = static_cast<std::size_t>(fields.next<std::int64_t>());
    const Scope::Entry entry = position == 0 ? Scope::Entry{&adaptiveLimit()} : scope.limits.at(position - 1);
    const Quantity none{entry.limit->unit()};
    Obstacle obstacle{scope.subject, scope.ownerOf(entry), *entry.limit, none, none, none, {}, position == 0,
                      none};
    fields >> obstacle.wait >> obstacle.limit.amount.count >> obstacle.capacity.count >>
        obstacle.used.count >> obstacle.need.count >> obstacle.held.count >> obstacle.unconfirmed;
    return obstacle;
}

Verdict Admit::verdictIn(const std::string& result) const {
    Unpacker fields(result);
    Verdict verdict{.kind = fields.next<Verdict::Kind>()};
    if (fields.atEnd()) {
        return verdict;
    }
    verdict.offer = static_cast<std::size_t>(fields.next<std::int64_t>() - 1);
    if (verdict.kind == Verdict::Kind::Admitted) {
        if (request_.offers.at(verdict.offer).wantsBudgets) {
            verdict.budgets = unpackBudgets(fields);
        } else {
            fields.skip(1);
        }
        fields >> verdict.limitsChecked;
        verdict.requests = unpackHeadroom(fields.array());
        verdict.tokens = unpackHeadroom(fields.array());
        return verdict;
    }
    verdict.obstacle = unpackObstacle(fields, verdict.offer);
    verdict.budgets = unpackBudgets(fields);
    verdict.bottleneck = unpackBottleneck(fields.array());
    while (!fields.atEnd()) {
        verdict.alternatives.push_back(unpackBottleneck(fields.array()));
    }
    return verdict;
}

std::string settle(const AdmitRequest& request, const Bill& bill, const Booking* booking,
                   const RelaySigns& signs) {
    Packer out;
    (out.array(booking == nullptr ? 8 : 11) << Action::Settle << request.id) << bill;
    out << (booking == nullptr ? std::nullopt : std::optional(booking->story.packed()))
        << signs.pushedBackWith << signs.retryAfter << signs.quotaIsSpent << signs.firstToken;
    if (booking != nullptr) {
        out << termsOf(request, bill.model, *booking) << request.isUnchecked;
        booking->stored.empty() ? out << false : out << booking->stored;
    }
    return out.bytes();
}

std::string cancel(const AdmitRequest& request) {
    return Packer().arrayOf(Action::Cancel, request.id, receiptName(request)).bytes();
}

std::string book(const AdmitRequest& request, Outcome outcome, const std::string& model,
                 const CallStory& story) {
    std::vector<std::string> subjects;
    appendKeys(subjects, scopesOf(*request.rules->policy, request.caller));
    return Packer()
        .arrayOf(Action::Book, request.id, outcome, subjects, request.caller.plan, request.caller.team, model,
                 request.route, story.packed())
        .bytes();
}

std::string heartbeat() {
    return Packer().arrayOf(Action::Heartbeat).bytes();
}

std::string leave() {
    return Packer().arrayOf(Action::Leave).bytes();
}

std::string lostAdmission(const AdmitRequest& request, const Booking& booking) {
    const Offer& offer = request.offers.front();
    return Packer()
        .arrayOf(request.id, booking.admittedAt + request.receipt->lifetime, offer.model,
                 Receipt::Terms::of(request, offer).packed(), termsOf(request, offer.model, booking))
        .bytes();
}

std::string settleReceipt(const Settlement& settlement, std::optional<Unpacker> again) {
    Packer out;
    (out.array(again ? 7 : 5) << Action::SettleReceipt << settlement.name)
        << settlement.bill << settlement.story.packed();
    settlement.admission.empty() ? out << false : out.raw(settlement.admission);
    if (again) {
        out.raw(again->raw());
        out.raw(again->raw());
    }
    return out.bytes();
}

std::string hint(const std::string& model, Duration interval, Duration lasts, Duration pause) {
    return Packer()
        .arrayOf(Action::Hint, Subject{Subject::Kind::Model, model}.key(), interval, lasts, pause)
        .bytes();
}

} // namespace step
} // namespace headgate
