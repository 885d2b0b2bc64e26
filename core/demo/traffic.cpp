#include "core/demo/traffic.h"

#include "core/demo/simulated_reply.h"
#include "core/http/json.h"
#include "core/net/log.h"

#include <QScopeGuard>

namespace headgate {
namespace {

constexpr Duration tickLength = 200ms;
constexpr Duration keyLifetime = 7 * 24h; // In case the program is killed before it can revoke them.
constexpr std::size_t mostInFlight = 200;
constexpr std::size_t largestReply = std::size_t{1} << 20U;

} // namespace

DemoTraffic::DemoTraffic(const BaseUrl& gateway, const WorkspaceAddress& address, CastKeys keys)
    : workspace_(address), keys_(std::move(keys)), tick_(loop_.executor()), calls_(loop_.executor()) {
    loop_.wait(createKeys(gateway));
}

DemoTraffic::~DemoTraffic() {
    loop_.wait(stop());
}

Task<> DemoTraffic::createKeys(BaseUrl gateway) {
    for (const Actor& actor : demoCast()) {
        co_await keys_.issueTo(workspace_, actor, keyLifetime);
        players_.push_back({actor, Upstream({gateway, keys_.secretOf(actor)})});
    }
    co_await workspace_.loadRules();
}

void DemoTraffic::requireSimulatedRelay() {
    const RulesPtr rules = loop_.wait(workspace_.loadRules());
    std::set<std::string> relays;
    for (const auto& [name, model] : rules->policy->models) {
        if (!relays.insert(model.relay).second) {
            continue;
        }
        std::string reply;
        try {
            reply = loop_.wait(
                send(players_.front(),
                     fmt::format(R"({{"model":{},"max_tokens":1,"messages":[]}})", jsonString(name))));
        } catch (const NetError& error) {
            throw Error("Cannot reach the gateway at {} ({}); start it with 'headgatectl serve'.",
                        players_.front().gateway.url().text(), error.what());
        }
        if (!reply.contains(SimulatedReply::id)) {
            throw Error("A call to {} was not answered by the simulated relay, and made-up traffic must not "
                        "cost real "
                        "money; point the gateway at 'headgatectl demo relay'. The answer was: {}",
                        name, reply.substr(0, 300));
        }
    }
}

void DemoTraffic::start() {
    loop_.post([this] { calls_.spawn(play()); });
}

Task<> DemoTraffic::play() {
    for (const Stopwatch time; !stopping_; co_await tick_.wait(tickLength)) {
        const WallTime wallTime = workspace_.rules()->calendar.wallTimeAt(systemNow());
        for (Player& player : players_) {
            for (int due = story_.callsDuring(player.actor, time.elapsed(), wallTime, tickLength);
                 due > 0 && calls_.size() < mostInFlight; --due) {
                calls_.spawn(call(player));
            }
        }
    }
}

Task<std::string> DemoTraffic::send(Player& player, std::string body) {
    Headers headers;
    headers.add("x-headgate-max-wait", "1");
    headers.add("x-headgate-tag", player.actor.pattern.tag);
    if (!player.actor.customer.empty()) {
        headers.add("x-headgate-user", player.actor.customer);
        headers.add("x-headgate-plan", player.actor.customersPlan);
    }
    auto connection = co_await player.gateway.connect(1min);
    Stream* const stream = &connection->stream;
    open_.insert(stream);
    const auto forget = qScopeGuard([&] { open_.erase(stream); });
    if (stopping_) {
        stream->close();
    }
    co_await player.gateway.post(*connection, chatDialect, "", headers, body, 1min);
    co_await connection->awaitResponse();
    std::string reply = co_await connection->reader.readAll(largestReply);
    player.gateway.recycle(std::move(connection));
    co_return reply;
}

Task<> DemoTraffic::call(Player& player) {
    try {
        co_await send(player, player.actor.pattern.requestBody(story_.variation()));
    } catch (const NetError&) {
        // The gateway is away, and the next call tries again.
    }
}

Task<> DemoTraffic::stop() {
    stopping_ = true;
    tick_.notify();
    for (Stream* stream : open_) {
        stream->close();
    }
    co_await calls_.join();
    try {
        co_await keys_.revokeAll(workspace_);
    } catch (const Error& error) {
        logEvent(Severity::Warning, "keys_not_revoked",
                 fmt::format("The simulated users' keys were not revoked, and will expire instead. {}",
                             error.what()));
    }
}

} // namespace headgate
