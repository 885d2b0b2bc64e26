#include "core/limiter/limiter.h"

#include "core/limiter/history.h"

#include <QRandomGenerator>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace headgate {
namespace {

/// As in resources/lua/run.lua.
enum class Action { Admit, Settle, Cancel, BookRefusal, Heartbeat, Leave };

constexpr Duration redisTimeout = 2s;
constexpr std::size_t mostCachedKeys = 100'000;
constexpr std::size_t mostTrackedUsers = 4096;
constexpr std::size_t busiestUsersSampled = 8;
constexpr double activityKeptPerBeat = 0.98; // About half after half a minute.

std::string cancelStep(const std::string& id) {
    return Packer().arrayOf(Action::Cancel, id).bytes();
}

std::optional<Headroom> unpackHeadroom(Unpacker fields) {
    if (fields.atEnd()) {
        return std::nullopt;
    }
    Headroom headroom;
    fields >> headroom.capacity >> headroom.remaining >> headroom.untilFull;
    return headroom;
}

/// The script counts from 1.
std::size_t unpackIndex(Unpacker& fields) {
    return static_cast<std::size_t>(fields.next<std::int64_t>() - 1);
}

Verdict unpackVerdict(Unpacker fields, const std::vector<Scope>& scopes,
                      const std::vector<Scope>& modelScopes) {
    Verdict verdict{.kind = fields.next<Verdict::Kind>()};
    if (fields.atEnd()) {
        return verdict;
    }
    verdict.offer = unpackIndex(fields);
    if (verdict.kind == Verdict::Kind::Admitted) {
        fields >> verdict.bindingCap >> verdict.held >> verdict.limitsChecked;
        verdict.requests = unpackHeadroom(fields.array());
        verdict.tokens = unpackHeadroom(fields.array());
        return verdict;
    }
    const auto own = std::ranges::find(scopes, Subject::fromKey(fields.next<std::string>()), &Scope::subject);
    const Scope& scope = own == scopes.end() ? modelScopes.at(verdict.offer) : *own;
    const Scope::Entry& entry = scope.limits.at(unpackIndex(fields));
    const Quantity none{entry.limit->unit()};
    Obstacle& obstacle =
        verdict.obstacle = {scope.subject, scope.ownerOf(entry), *entry.limit, none, none, none};
    fields >> obstacle.wait >> obstacle.limit.amount.count >> obstacle.capacity.count >>
        obstacle.used.count >> obstacle.need.count;
    return verdict;
}

std::vector<std::string> subjectKeys(const AdmitRequest& request) {
    std::vector<std::string> keys;
    for (const Scope& scope : scopesOf(*request.rules->policy, request.caller)) {
        keys.push_back(scope.subject.key());
    }
    return keys;
}

} // namespace

Limiter::Limiter(const Executor& executor, WorkspaceAddress address, const std::string& writer)
    : workspace_(std::move(address), redisTimeout), runs_(executor, workspace_, writer),
      callIdPrefix_(writer + "-"), nextBeat_(executor), beating_(executor) {}

std::string Limiter::newGatewayId() {
    return fmt::format("{:012x}", QRandomGenerator::system()->generate64() >> 16U);
}

std::string Limiter::newCallId() {
    return fmt::format("{}{:x}", callIdPrefix_, ++calls_);
}

Task<> Limiter::start() {
    co_await workspace_.loadRules();
    co_await heartbeat();
    beating_.spawn(keepBeating());
}

Task<> Limiter::stop() {
    stopping_ = true;
    nextBeat_.ring();
    co_await beating_.join();
    if (workspace_.rules()) {
        co_await runs_.tell(Packer().arrayOf(Action::Leave).bytes());
    }
    if (const std::size_t unsent = co_await runs_.close(); unsent > 1) {
        spdlog::error(
            "Redis was away, so up to {} calls were not booked; their holds will be booked as unconfirmed.",
            unsent - 1);
    }
}

Task<> Limiter::keepBeating() {
    while (true) {
        // Just after each second of Redis's clock, so that the samples are evenly spaced.
        co_await nextBeat_.sleep(1s + 5ms - workspace_.now().time_since_epoch() % 1s);
        if (stopping_) {
            co_return;
        }
        try {
            co_await heartbeat();
        } catch (const Error& error) {
            spdlog::debug("A heartbeat was missed. {}", error.what());
        }
    }
}

Task<> Limiter::heartbeat() {
    runs_.setWaiting(waitingRoom_.size());
    std::vector<std::string> busiest = busiestUsers();
    const std::string result =
        co_await runs_.ask([](Packer& out, LimitLists&) { out.arrayOf(Action::Heartbeat); });
    if (const auto previous = Unpacker(result).next<std::optional<Instant>>()) {
        const Survey survey = co_await takeSurvey(workspace_, std::move(busiest));
        co_await storeSample(workspace_, survey.sample, *previous);
    }
}

void Limiter::noteActivity(const std::string& user) {
    if (activity_.size() < mostTrackedUsers || activity_.contains(user)) {
        ++activity_[user];
    }
}

// The rankings go by spend, and would miss a user who floods a cheap model or is being refused.
std::vector<std::string> Limiter::busiestUsers() {
    std::vector<std::pair<double, std::string>> ranked;
    for (auto& [user, calls] : activity_) {
        calls *= activityKeptPerBeat;
        ranked.emplace_back(calls, user);
    }
    std::ranges::sort(ranked, std::greater());
    std::vector<std::string> busiest;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        if (ranked[rank].first < 0.1 || rank >= mostTrackedUsers / 8) {
            activity_.erase(ranked[rank].second);
        } else if (rank < busiestUsersSampled) {
            busiest.push_back(ranked[rank].second);
        }
    }
    return busiest;
}

Task<std::optional<ClientKey>> Limiter::authenticate(const std::string& hash) {
    // Revoking a key changes the stamp, and no call is admitted under an old one.
    const std::int64_t stamp = workspace_.rules()->stamp;
    if (std::exchange(keysStamp_, stamp) != stamp || keys_.size() >= mostCachedKeys) {
        keys_.clear();
    }
    if (const auto known = keys_.find(hash); known != keys_.end()) {
        co_return known->second;
    }
    std::optional<ClientKey> key = co_await findKey(workspace_, hash);
    if (!key || key->revokedAt) {
        co_return std::nullopt;
    }
    if (keysStamp_ == stamp) {
        keys_.emplace(hash, *key);
    }
    co_return key;
}

Task<Verdict> Limiter::admit(const AdmitRequest& request) {
    const Policy& policy = *request.rules->policy;
    const Caller& caller = request.caller;
    const std::vector<Scope> scopes = scopesOf(policy, caller);
    std::vector<Scope> modelScopes;
    for (const Offer& offer : request.offers) {
        modelScopes.push_back(scopeOf(policy, {Subject::Kind::Model, offer.model}));
    }
    const auto service = caller.service.empty()
                             ? std::nullopt
                             : std::optional(Subject{Subject::Kind::User, caller.service}.key());
    Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
        out.array(10) << Action::Admit << request.id << request.rules->stamp << request.keyExpiresAt
                      << service << caller.givenPlan << caller.plan << caller.team;
        lists.pack(out, scopes);
        out.array(request.offers.size());
        for (std::size_t index = 0; index < request.offers.size(); ++index) {
            const Offer& offer = request.offers[index];
            out.arrayOf(offer.model, lists.add(modelScopes[index]), offer.input, offer.expectedOutput,
                        offer.cap, offer.capIsOpen, offer.inputAtWorst, offer.inputEstimate,
                        offer.perCapToken);
        }
    };
    const std::string result = co_await runs_.ask(std::move(pack), cancelStep(request.id));
    co_return unpackVerdict(Unpacker(result), scopes, modelScopes);
}

Task<> Limiter::settle(const AdmitRequest& request, std::size_t offer, const Bill& bill,
                       const CallStory& story) {
    noteActivity(request.caller.user);
    Packer step;
    step.arrayOf(Action::Settle, request.id, bill.outcome, bill.usage.input, bill.usage.output,
                 bill.usage.cached, bill.cost, story.packed());
    co_await runs_.tell(step.bytes());
    if (!waitingRoom_.empty()) {
        waitingRoom_.wake(Subject{Subject::Kind::Model, request.offers.at(offer).model}.key());
        for (const std::string& subject : subjectKeys(request)) {
            waitingRoom_.wake(subject);
        }
    }
}

Task<> Limiter::cancel(const AdmitRequest& request) {
    return runs_.tell(cancelStep(request.id));
}

Task<> Limiter::bookRefusal(const AdmitRequest& request, const std::string& model, const CallStory& story) {
    noteActivity(request.caller.user);
    Packer step;
    step.arrayOf(Action::BookRefusal, request.id, subjectKeys(request), request.caller.plan,
                 request.caller.team, model, story.packed());
    return runs_.tell(step.bytes());
}

} // namespace headgate
