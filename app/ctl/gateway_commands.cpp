#include "app/ctl/gateway_options.h"
#include "app/ctl/store.h"
#include "core/alerts/alert_sender.h"
#include "core/demo/traffic.h"
#include "core/gateway/gateway.h"
#include "core/net/log.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "core/gateway/standby.h"
#include "core/migration/migration.h"
#include <csignal>
#include <thread>

namespace headgate::ctl {
namespace {

/// Ends wait() on SIGINT or SIGTERM, in whichever thread the signal arrives.
class StopSignal {
public:
    StopSignal() {
        signals_.async_wait([this](const boost::system::error_code&, int) { hasCome_ = true; });
    }

    bool hasCome() {
        context_.poll();
        return hasCome_;
    }

    void wait() {
        context_.run();
        signals_.clear(); // A second signal ends the program at once.
    }

private:
    boost::asio::io_context context_;
    boost::asio::signal_set signals_{context_, SIGINT, SIGTERM};
    bool hasCome_ = false;
};

struct ServeOptions : CommonOptions {
    std::vector<std::string> relays;
    std::string listen;
    std::size_t threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 4U);
    std::string relayTimeout = "10m";
    std::string metrics;
    std::string webhook;
    std::string onOutage = "refuse";
    std::string redisTimeout = "800ms"; // So that a caller has its 503 within a second.
    std::string grace = "25s";          // Within the 30 s that orchestrators commonly allow.
    std::string certificate;
    std::string certificateKey;
    std::optional<std::size_t> mostConnections;
    std::optional<std::size_t> mostBodyMebibytes;

    void declare(CLI::App& command) {
        declareRelays(command, relays)->required();
        command.add_option("--listen", listen, "Default: 127.0.0.1:8787")->type_name("HOST:PORT");
        command.add_option("--threads", threads)->check(CLI::Range(1, 64))->capture_default_str();
        command.add_option("--relay-timeout", relayTimeout, "How long a relay may stay silent")
            ->capture_default_str();
        command.add_option("--metrics", metrics, "Serve Prometheus's /metrics there")->type_name("HOST:PORT");
        command
            .add_option("--webhook", webhook,
                        "Post alerts there, as Slack takes them; else HEADGATE_WEBHOOK_URL")
            ->type_name("URL");
        command
            .add_option("--on-outage", onOutage, "While Redis is away: refuse calls, or allow them unchecked")
            ->capture_default_str();
        command.add_option("--redis-timeout", redisTimeout, "How long Redis may stay silent")
            ->capture_default_str();
        command.add_option("--grace", grace, "How long calls may go on after SIGTERM")->capture_default_str();
        CLI::Option* chain = command.add_option("--tls-cert", certificate, "Serve HTTPS with this PEM chain")
                                 ->type_name("FILE");
        command.add_option("--tls-key", certificateKey, "Its key, unless that is in the same file")
            ->type_name("FILE")
            ->needs(chain);
        command.add_option("--max-connections", mostConnections, "Default: 20000")
            ->check(CLI::Range(1, 10'000'000));
        command.add_option("--max-bodies", mostBodyMebibytes, "For all requests under way; default: 1024")
            ->type_name("MIB")
            ->check(CLI::Range(32, 1'000'000));
        command
            .add_option_function<std::string>("--log-format",
                                              [this](const std::string& word) { logsJson = word == "json"; })
            ->check(CLI::IsMember({"text", "json"}))
            ->default_str("text");
    }
};

GatewayOptions gatewayOptionsOf(const ServeOptions& options) {
    GatewayOptions setup{.listen =
                             Endpoint::parse(options.listen.empty() ? usualListenAddress : options.listen),
                         .relays = parseRelays(options.relays),
                         .threads = options.threads,
                         .relayTimeout = parseDuration(options.relayTimeout),
                         .grace = parseDuration(options.grace),
                         .redisTimeout = parseDuration(options.redisTimeout),
                         .onOutage = outageWords.parse(options.onOutage)};
    if (setup.relayTimeout <= 0s || setup.redisTimeout <= 0s) {
        throw BadInput("--relay-timeout and --redis-timeout must be longer than zero.");
    }
    setup.listen.tls = !options.certificate.empty();
    setup.listen.tlsFiles = {.certificate = options.certificate, .key = options.certificateKey};
    if (!options.metrics.empty()) {
        setup.metrics = Endpoint::parse(options.metrics);
    }
    setup.capacity.connections = options.mostConnections.value_or(setup.capacity.connections);
    if (options.mostBodyMebibytes) {
        setup.capacity.bodyBytes = *options.mostBodyMebibytes << 20U;
    }
    return setup;
}

void logServing(const BaseUrl& url) {
    logEvent(Severity::Info, "serving", "Serving " + url.text(), {{"url", url.text()}});
}

/// Meanwhile callers and probes at `listen` are told why they must wait. Returns that address, with its port.
Endpoint migrateBeforeServing(Store& store, const Endpoint& listen, StopSignal& stopSignal) {
    using State = Migration::State;
    Workspace& workspace = store.workspace();
    if (!store.wait(needsMigration(workspace))) {
        return listen;
    }
    Standby standby(listen, migrationText(workspace, State::Working));
    std::optional<State> last;
    store.wait(migrate(workspace, [&](State state) {
        if (stopSignal.hasCome()) {
            throw Error("Stopped before the migration was done; the next start goes on with it.");
        }
        if (std::exchange(last, state) != state) {
            const bool isBlocked = state == State::WaitsForOlderGateways;
            const std::string text = migrationText(workspace, state);
            standby.setReason(text);
            logEvent(isBlocked ? Severity::Warning : Severity::Info,
                     isBlocked ? "migration_waiting" : "migrating", text);
        }
    }));
    logEvent(Severity::Info, "migrated", migrationText(workspace, State::Done));
    return standby.endpoint();
}

void serve(const ServeOptions& options) {
    GatewayOptions setup = gatewayOptionsOf(options);
    const std::string webhookUrl =
        options.webhook.empty() ? environment("HEADGATE_WEBHOOK_URL") : options.webhook;
    const auto webhook = webhookUrl.empty() ? std::nullopt : std::optional(Webhook::parse(webhookUrl));
    allowManyConnections();
    Store store(options, Store::Access::Reads, Store::LocalFormat::AsItIs);
    logEvent(Severity::Info, "starting", store.description(),
             {{"workspace", options.workspace}, {"version", HEADGATE_VERSION}});
    setup.workspace = store.address();
    StopSignal stopSignal;
    setup.listen = migrateBeforeServing(store, setup.listen, stopSignal);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    for (const auto& [name, model] : rules->policy->models) {
        if (!setup.relays.contains(model.relay)) {
            logEvent(Severity::Warning, "relay_not_configured",
                     fmt::format("Calls to {} will fail: add --relay {}=URL.", name, model.relay),
                     {{"model", name}, {"relay", model.relay}});
        }
    }
    Gateway gateway(setup);
    std::optional<AlertSender> alerts;
    if (webhook) {
        alerts.emplace(setup.workspace, *webhook);
    }
    if (setup.metrics) {
        const std::string url = fmt::format("http://{}/metrics", gateway.metricsEndpoint().text());
        logEvent(Severity::Info, "metrics", "Metrics are at " + url, {{"url", url}});
    }
    logServing(gateway.url());
    stopSignal.wait();
    logEvent(Severity::Info, "stopping",
             fmt::format("Stopping; calls in flight have {} to finish.", roughDuration(setup.grace)));
    alerts.reset();
    if (const std::size_t dropped = gateway.stop(); dropped > 0) {
        throw Error("Redis was away until the end of the grace, so up to {} calls were not booked.", dropped);
    }
}

struct DemoRelayOptions : CommonOptions {
    std::string listen;
    bool instant = false;

    void declare(CLI::App& command) {
        command.add_option("--listen", listen)->type_name("HOST:PORT")->required();
        command.add_flag("--instant", instant, "Answer without delay, and never push back");
    }
};

void demoRelay(const DemoRelayOptions& options) {
    allowManyConnections();
    StopSignal stopSignal;
    const SimulatedRelay relay(Endpoint::parse(options.listen), environment("HEADGATE_RELAY_KEY"),
                               options.instant ? instantBehaviour() : storyBehaviour());
    logServing(relay.target().url);
    stopSignal.wait();
}

struct DemoTrafficOptions : CommonOptions {
    std::string gateway;

    void declare(CLI::App& command) {
        command.add_option("--gateway", gateway, "Default: http://127.0.0.1:8787/v1")->type_name("URL");
    }
};

void demoTraffic(const DemoTrafficOptions& options) {
    const BaseUrl gateway = BaseUrl::parse(gatewayUrlOrUsual(options.gateway));
    const Store store(options, Store::Access::Writes);
    StopSignal stopSignal;
    DemoTraffic traffic(gateway, store.address());
    traffic.requireSimulatedRelay();
    traffic.start();
    logEvent(
        Severity::Info, "sending",
        fmt::format("Sending the calls of the simulated users to {} until interrupted.", gateway.text()));
    stopSignal.wait();
}

} // namespace

void addServeCommand(const CommandGroup& program) {
    program.add("serve", "Run the gateway", serve);
}

void addDemoCommands(const CommandGroup& demo) {
    demo.add("relay", "Run a simulated relay, which needs HEADGATE_RELAY_KEY if that is set", demoRelay);
    demo.add("traffic", "Send the Demo's users through a gateway whose relay is simulated", demoTraffic);
}

} // namespace headgate::ctl
