#include "core/limiter/limiter.h"

#include "core/limiter/survey.h"
#include "core/net/log.h"
#include "core/store/rights.h"

#include <QRandomGenerator>
#include <QSysInfo>

namespace headgate {
namespace {

constexpr Duration longSilence = 10s; // Other gateways drop the tickets of one that has let its lease lapse.
constexpr std::size_t mostCachedKeys = 100'000;
constexpr Duration allKeysKeptFor = 1min;
constexpr std::size_t mostBookingsKept = 200'000;

} // namespace

Limiter::Limiter(const Executor& executor, WorkspaceAddress address, const std::string& writer,
                 const LimiterOptions& options)
    : workspace_(std::move(address), options.redisTimeout), waitingRoom_([this] { return workspace_.now(); },
                                                                         [this] {
                                                                             runs_.sendPreamble();
                                                                             wakeups_.listenIfNeeded();
                                                                         }),
      runs_(executor, workspace_, writer,
            {[this](Packer& out) { packPreamble(out); }, [this] { waitingRoom_.confirmTickets(); },
             [this] { waitingRoom_.resendTickets(); }}),
      wakeups_(executor, workspace_, writer, waitingRoom_), onOutage_(options.onOutage),
      callIdPrefix_(writer + "-"), report_{.version = HEADGATE_VERSION,
                                           .host = QSysInfo::machineHostName().toStdString(),
                                           .relays = options.relays},
      nextBeat_(executor), beating_(executor) {}

bool Limiter::letsCallsThrough() const {
    return allowsOutage() && runs_.redisIsAway() && runs_.backlog() < mostBookingsKept;
}

void Limiter::packPreamble(Packer& out) {
    waitingRoom_.addTo(report_);
    waitingRoom_.packTickets(out << report_.packed());
}

std::string Limiter::newGatewayId() {
    return fmt::format("{:012x}", QRandomGenerator::system()->generate64() >> 16U);
}

std::string Limiter::newCallId() {
    return fmt::format("{}{:x}", callIdPrefix_, ++calls_);
}

Task<> Limiter::start() {
    co_await workspace_.loadRules();
    if (const std::vector<std::string> lacking = co_await missingRights(workspace_, Role::Gateway);
        !lacking.empty()) {
        throw RedisDenied("This Redis user lacks rights that a gateway needs; give it {}.",
                          joined(lacking, " "));
    }
    co_await heartbeat();
    beating_.spawn(keepBeating());
}

Task<std::size_t> Limiter::stop(Duration grace) {
    const Stopwatch stopping;
    stopping_ = true;
    nextBeat_.notify();
    co_await beating_.join();
    co_await wakeups_.stop();
    const std::size_t ownSteps = workspace_.rules() ? 1 : 0;
    if (ownSteps > 0) {
        runs_.keep(step::leave());
    }
    const std::size_t unsent = co_await runs_.close(grace - stopping.elapsed(), ownSteps);
    const std::size_t dropped = unsent - std::min(unsent, ownSteps);
    if (dropped > 0) {
        logEvent(Severity::Error, "bookings_dropped",
                 fmt::format("Redis was away, so up to {} calls were not booked. Those that have holds will "
                             "be booked as unconfirmed.",
                             dropped),
                 {{"calls", std::to_string(dropped)}});
    }
    co_return dropped;
}

Task<> Limiter::keepBeating() {
    while (true) {
        // Just after each second of Redis's clock, so that the samples are evenly spaced.
        co_await nextBeat_.wait(1s + 5ms - workspace_.now().time_since_epoch() % 1s);
        if (stopping_) {
            co_return;
        }
        try {
            busiestUsers_ = activity_.tick();
            report_.callsPerMinute = activity_.callsPerMinute();
            co_await heartbeat();
        } catch (const Error&) {
            // The run queue has logged why, and the next beat tries again.
        }
    }
}

Task<> Limiter::heartbeat() {
    const std::string result = co_await ask(step::heartbeat());
    co_await followRules();
    if (const auto previous = Unpacker(result).next<std::optional<Instant>>()) {
        const Survey survey = co_await takeSurvey(workspace_, busiestUsers_);
        co_await storeSample(workspace_, survey.sample, *previous);
        if (const std::optional<Loss>& loss = survey.inspection.loss;
            loss && std::exchange(lossTold_, loss->at) != loss->at) {
            logEvent(Severity::Error, "state_lost",
                     fmt::format("{}, at {}.", loss->what, instantText(loss->at)));
        }
    }
}

Task<> Limiter::followRules() {
    if (workspace_.rulesAreStale()) {
        co_await workspace_.loadRules();
    }
    if (allowsOutage() && (keysStamp_ != workspace_.rules()->stamp || !sinceAllKeys_ ||
                           sinceAllKeys_->elapsed() > allKeysKeptFor)) {
        co_await loadAllKeys();
    }
    const Instant previous = std::exchange(lastBeatAt_, workspace_.now());
    if (lastBeatAt_ - previous > longSilence) {
        waitingRoom_.resendTickets();
    }
    if (std::exchange(rulesAnnounced_, workspace_.rules()) != workspace_.rules()) {
        waitingRoom_.wakeAll();
        if (onNewRules) {
            onNewRules(*rulesAnnounced_);
        }
    } else if (previous.time_since_epoch() / 1min != lastBeatAt_.time_since_epoch() / 1min ||
               lastBeatAt_ - previous > longSilence) {
        waitingRoom_.wakeLanes(); // A schedule or a period may have turned.
    } else {
        waitingRoom_.wakeLanesThatAreDue();
    }
    wakeups_.listenIfNeeded();
}

// In an outage there is no looking one up.
Task<> Limiter::loadAllKeys() {
    const std::int64_t stamp = workspace_.rules()->stamp;
    const std::vector<ClientKey> all = co_await listKeys(workspace_);
    keys_.clear();
    keysStamp_ = stamp;
    sinceAllKeys_.emplace();
    for (const ClientKey& key : all) {
        if (!key.revokedAt) {
            keys_.emplace(key.hash, key);
        }
    }
}

// While Redis is away, waiting for it would only hold the caller's answer up.
Task<> Limiter::tell(std::string packedStep) {
    if (letsCallsThrough()) {
        runs_.keep(std::move(packedStep));
    } else {
        co_await runs_.tell(std::move(packedStep));
    }
}

Task<std::string> Limiter::ask(std::string packedStep) {
    return runs_.ask([packedStep = std::move(packedStep)](Packer& out, LimitLists&) { out.raw(packedStep); });
}

Task<std::optional<ClientKey>> Limiter::authenticate(const std::string& hash) {
    // Revoking a key changes the stamp, and no call is admitted under an old one.
    const std::int64_t stamp = workspace_.rules()->stamp;
    if (std::exchange(keysStamp_, stamp) != stamp || (keys_.size() >= mostCachedKeys && !allowsOutage())) {
        keys_.clear();
        sinceAllKeys_.reset();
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

Task<Verdict> Limiter::admit(const AdmitRequest& request, const WaitingRoom::Place* place) {
    const step::Admit admit(request, place);
    Workspace::PackArguments pack = [&admit](Packer& out, LimitLists& lists) { admit.pack(out, lists); };
    const std::string result = co_await runs_.ask(std::move(pack), step::cancel(request));
    Verdict verdict = admit.verdictIn(result);
    if (verdict.kind == Verdict::Kind::Admitted && !request.offers.empty() && !request.receipt) {
        ++report_.inFlight;
    }
    co_return verdict;
}

std::string Limiter::settlement(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                                const RelaySigns& signs, std::vector<std::string> stored) {
    report_.inFlight -= request.isUnchecked ? 0 : 1;
    activity_.note(request.caller.user);
    const Instant admittedAt = workspace_.now() - story.took;
    const step::Booking booking{admittedAt, workspace_.dayAt(admittedAt), story, std::move(stored)};
    return step::settle(request, bill, &booking, signs);
}

Task<> Limiter::settle(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                       const RelaySigns& signs, std::vector<std::string> stored) {
    return tell(settlement(request, bill, story, signs, std::move(stored)));
}

Task<> Limiter::giveBack(const AdmitRequest& request, const RelaySigns& signs) {
    report_.inFlight -= request.isUnchecked ? 0 : 1;
    return tell(step::settle(request, {Outcome::Failed}, nullptr, signs));
}

void Limiter::drop(const AdmitRequest& request, const Bill* bill, const CallStory& story) {
    if (bill != nullptr) {
        runs_.keep(settlement(request, *bill, story, {}, {}));
        return;
    }
    report_.inFlight -= request.receipt || request.isUnchecked ? 0 : 1;
    runs_.keep(step::cancel(request));
}

Task<> Limiter::book(const AdmitRequest& request, Outcome outcome, const std::string& model,
                     const CallStory& story) {
    activity_.note(request.caller.user);
    return tell(step::book(request, outcome, model, story));
}

Task<std::optional<Money>> Limiter::settleReceipt(const step::Settlement& settlement) {
    const std::string packed = step::settleReceipt(settlement);
    const bool canWait = !settlement.admission.empty() && runs_.backlog() < mostBookingsKept;
    try {
        if (!canWait || !runs_.redisIsAway()) {
            const std::string result = co_await ask(packed);
            Unpacker fields(result);
            const auto cost = fields.next<std::optional<Money>>();
            if (!fields.atEnd()) {
                runs_.remember(step::settleReceipt(settlement, fields));
            }
            co_return cost;
        }
    } catch (const RedisError&) {
        if (!canWait) {
            throw;
        }
    }
    runs_.keep(packed);
    co_return settlement.bill.cost;
}

void Limiter::slowDown(const std::string& model, Duration interval, Duration lasts, Duration pause) {
    runs_.mention(step::hint(model, interval, lasts, pause));
}

} // namespace headgate
