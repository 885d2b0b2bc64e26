#include "app/ctl/commands.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "core/net/log.h"

#include <CLI/CLI.hpp>
#include <QCoreApplication>

#include <sstream>
#include <thread>

namespace headgate::ctl {
namespace {

enum ExitStatus { Done = 0, Failed = 1, BadUsage = 2 };

class CommandLine {
public:
    CommandLine() {
        arguments_.redis = qEnvironmentVariable("HEADGATE_REDIS_URL").toStdString();
        app_.require_subcommand(1);
        app_.set_version_flag("--version", HEADGATE_VERSION);
        app_.failure_message([](const CLI::App*, const CLI::Error& error) {
            return fmt::format("headgatectl: {}; see --help.\n", error.what());
        });
        addGatewayCommands();
        addClientCommands();
        addPolicyCommands(group("policy", "Limits, budgets, prices and routes"));
        addKeyCommands(group("keys", "The keys with which callers use a gateway"));
        addReports();
        addBucketCommands();
        addHoldCommands(
            group("holds", "Unconfirmed spend: calls that were sent, and whose usage never came"));
        addUpkeepCommands();
        addDemoCommands(group("demo", "A simulated relay, and simulated users"));
    }

    int run(int argc, char** argv) {
        try {
            return parseAndRun(argc, argv);
        } catch (const std::exception& error) {
            if (arguments_.logFormat == "json") {
                logEvent(Severity::Error, "failed", error.what());
            } else {
                printErr("headgatectl: {}\n", error.what());
            }
            return dynamic_cast<const BadInput*>(&error) != nullptr ? BadUsage : Failed;
        }
    }

private:
    using Command = void (*)(const Arguments&);

    ExitStatus parseAndRun(int argc, char** argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            std::ostringstream help;
            std::ostringstream complaint;
            const bool onlyAsked = app_.exit(error, help, complaint) == 0;
            printErr("{}", complaint.str());
            printOut("{}", help.str());
            return onlyAsked ? Done : BadUsage;
        }
        startLog(arguments_.logFormat == "json" ? LogFormat::Json : LogFormat::Text);
        chosen_(arguments_);
        return Done;
    }

    CLI::App& group(const std::string& name, const std::string& summary) {
        return *app_.add_subcommand(name, summary)->require_subcommand(1);
    }

    CLI::App& add(CLI::App& parent, const std::string& name, const std::string& summary, Command command) {
        CLI::App& added =
            *parent.add_subcommand(name, summary)->callback([this, command] { chosen_ = command; });
        added
            .add_option("--redis", arguments_.redis,
                        "Redis URL; else HEADGATE_REDIS_URL, else the Local store")
            ->type_name("URL");
        added.add_option("--workspace", arguments_.workspace, "Workspace")
            ->type_name("NAME")
            ->capture_default_str();
        return added;
    }

    CLI::App& addReport(CLI::App& parent, const std::string& name, const std::string& summary,
                        Command command) {
        CLI::App& added = add(parent, name, summary, command);
        added.add_flag("--json", arguments_.json, "Print JSON");
        return added;
    }

    CLI::Option* addCsvOptions(CLI::App& command, const std::string& summary) {
        CLI::Option* csv = command.add_flag("--csv", arguments_.csv, summary)->excludes("--json");
        command.add_option("--output", arguments_.output, "Write the CSV to a file, for spreadsheets")
            ->type_name("FILE")
            ->check([](const std::string& path) { return path.empty() ? "The name is empty" : ""; })
            ->needs(csv);
        return csv;
    }

    CLI::Option* addRelayOption(CLI::App& command) {
        return command
            .add_option("--relay", arguments_.relays,
                        "An OpenAI-compatible API, ending in /v1. Its key is HEADGATE_RELAY_KEY, or "
                        "HEADGATE_RELAY_KEY_<NAME>")
            ->type_name("[NAME=]URL");
    }

    void addGatewayCommands() {
        CLI::App& serving = add(app_, "serve", "Run the gateway", serve);
        addRelayOption(serving)->required();
        serving.add_option("--listen", arguments_.listen, "Default: 127.0.0.1:8787")->type_name("HOST:PORT");
        arguments_.threads = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 4U);
        serving.add_option("--threads", arguments_.threads)->check(CLI::Range(1, 64))->capture_default_str();
        serving.add_option("--relay-timeout", arguments_.relayTimeout, "How long a relay may stay silent")
            ->capture_default_str();

        serving.add_option("--metrics", arguments_.metrics, "Serve Prometheus's /metrics there")
            ->type_name("HOST:PORT");

        serving
            .add_option("--webhook", arguments_.webhook,
                        "Post alerts there, as Slack takes them; else HEADGATE_WEBHOOK_URL")
            ->type_name("URL");
        serving
            .add_option("--on-outage", arguments_.onOutage,
                        "While Redis is away: refuse calls, or allow them unchecked")
            ->capture_default_str();
        serving.add_option("--redis-timeout", arguments_.redisTimeout, "How long Redis may stay silent")
            ->capture_default_str();
        serving.add_option("--grace", arguments_.grace, "How long calls may go on after SIGTERM")
            ->capture_default_str();
        CLI::Option* certificate =
            serving.add_option("--tls-cert", arguments_.certificate, "Serve HTTPS with this PEM chain")
                ->type_name("FILE");
        serving
            .add_option("--tls-key", arguments_.certificateKey, "Its key, unless that is in the same file")
            ->type_name("FILE")
            ->needs(certificate);
        serving.add_option("--max-connections", arguments_.mostConnections, "Default: 20000")
            ->check(CLI::Range(1, 10'000'000));
        serving
            .add_option("--max-bodies", arguments_.mostBodyMebibytes,
                        "For all requests under way; default: 1024")
            ->type_name("MIB")
            ->check(CLI::Range(32, 1'000'000));
        serving.add_option("--log-format", arguments_.logFormat)
            ->check(CLI::IsMember({"text", "json"}))
            ->capture_default_str();
    }

    void addUpkeepCommands() {
        addRelayOption(
            addReport(app_, "doctor", "Check Redis, the policy, the gateways and the relays", doctor));
        CLI::App& saving = add(app_, "backup", "Write the whole workspace to a file", backup);
        saving.add_option("FILE", arguments_.file)->required();
        saving.add_flag("--force", arguments_.force, "Replace the file if it exists");
        CLI::App& restoring = add(app_, "restore", "Make a workspace from a backup", restore);
        restoring.add_option("FILE", arguments_.file)->required();
        restoring.add_flag("--force", arguments_.force, "Replace the workspace if it exists");
        restoring.add_option("--message", arguments_.message, "Why, for the history");
    }

    CLI::App& addCalling(const std::string& name, const std::string& summary, Command command) {
        CLI::App& added = addReport(app_, name, summary, command);
        added.add_option("--gateway", arguments_.gateway, "A running gateway; its key is HEADGATE_KEY")
            ->type_name("URL")
            ->excludes(addRelayOption(added)->allow_extra_args(false));
        added.add_option("--model", arguments_.model, "A model or a tier; default: auto");
        added.add_option("--user", arguments_.user, "Whom a call counts against; default: console");
        added.add_option("--priority", arguments_.priority, "critical, normal or batch");
        added.add_option("--system", arguments_.system, "A system prompt");
        added.add_option("--max-tokens", arguments_.maxTokens, "The output cap")->type_name("N");
        added.add_option("--temperature", arguments_.temperature)->type_name("0..2");
        added.add_option("--top-p", arguments_.topP)->type_name("0..1");
        added.add_option("--max-cost", arguments_.maxCost, "The most that a call may cost")->type_name("USD");
        return added;
    }

    void addClientCommands() {
        CLI::App& sending = addCalling("send", "Send one prompt under the limits", send);
        sending.add_option("PROMPT", arguments_.prompt)->required();
        sending.add_option("--max-wait", arguments_.maxWait, "How long it may queue, such as 0s or 5s");

        CLI::App& many =
            addCalling("batch", "Send a file of prompts under the limits, or resume that", batch);
        CLI::Option* file = many.add_option("FILE", arguments_.file, ".csv, .jsonl or .txt");
        CLI::Option* results =
            many.add_option("--results", arguments_.results, "Default: NAME.results.jsonl beside FILE")
                ->type_name("FILE");
        CLI::Option* prompt = many.add_option("--prompt", arguments_.prompt, "In place of FILE")
                                  ->excludes(file)
                                  ->needs(results);
        many.add_option("--times", arguments_.times, "How often to send --prompt")
            ->type_name("N")
            ->needs(prompt);
        many.add_option("--concurrency", arguments_.concurrency, "Calls at once; default: 4")->type_name("N");
        many.add_option("--rate", arguments_.rate, "The most calls a minute")->type_name("N");
        many.add_flag("--estimate", arguments_.estimateOnly, "Say what it would cost, and send nothing");
        many.add_flag("--yes", arguments_.confirmed, "Do not ask after the estimate, even on a terminal");
        many.add_flag("--resend-unanswered", arguments_.resendUnanswered,
                      "Although they may have been billed");
        addCsvOptions(many, "At the end, print every row's result")->excludes("--estimate");
    }

    void addPolicyCommands(CLI::App& policy) {
        add(policy, "init", "Print the starter policy", policyInit)
            .add_flag("--demo", arguments_.demo, "Print the Demo's policy instead");
        add(policy, "check", "Check a policy file", policyCheck)
            .add_option("FILE", arguments_.file)
            ->required();
        CLI::App& applying =
            add(policy, "apply", "Make a file the policy; it binds the next call", policyApply);
        applying.add_option("FILE", arguments_.file, "YAML or JSON; - is standard input")->required();
        applying.add_option("--message", arguments_.message, "Why, for the history");
        applying.add_flag("--force", arguments_.force, "Apply even if its base_version is stale");
        addReport(policy, "show", "Print the current policy", policyShow)
            .add_option("VERSION", arguments_.version, "Or that of this version");
        addReviewCommands(policy);
        addPriceCommands(policy);
    }

    void addPriceCommands(CLI::App& policy) {
        CLI::App& importing = addReport(policy, "import-prices",
                                        "Preview or apply the prices in the catalogue, or in LiteLLM's list",
                                        policyImportPrices);
        importing
            .add_option("FILE", arguments_.file,
                        "model_prices_and_context_window.json; default: the catalogue")
            ->check([](const std::string& path) { return path.empty() ? "The file's name is empty" : ""; });
        importing.add_option("--model", arguments_.models, "Only this model, which is added if it is new")
            ->type_name("NAME[=ENTRY]")
            ->allow_extra_args(false);
        importing.add_flag("--apply", arguments_.apply, "Make them the policy's prices");
        CLI::App& adding =
            addReport(policy, "add-model", "Preview or add models of the catalogue", policyAddModel);
        adding.add_option("NAME", arguments_.models, "As callers and the relay know it")->required();
        adding.add_flag("--apply", arguments_.apply, "Add them to the policy");
    }

    void addReviewCommands(CLI::App& policy) {
        addReport(policy, "diff", "Say what applying a file would change", policyDiff)
            .add_option("FILE", arguments_.file)
            ->required();
        CLI::App& replaying = addReport(
            policy, "replay", "Play recent calls under a file and under the current policy", policyReplay);
        replaying.add_option("FILE", arguments_.file)->required();
        replaying.add_option("--since", arguments_.since, "How far back")->capture_default_str();
        addReport(policy, "history", "List the versions, and what else operators did", policyHistory)
            .add_option("VERSION", arguments_.version, "Say all that this version changed");
        CLI::App& rolling = add(policy, "rollback", "Apply an earlier version again", policyRollback);
        rolling.add_option("VERSION", arguments_.version)->required();
        rolling.add_option("--message", arguments_.message, "Why, for the history");
    }

    void addKeyCommands(CLI::App& keys) {
        CLI::App& creating = add(keys, "create", "Make a key and print it, once", keysCreate);
        creating.add_option("USER", arguments_.user)->required();
        creating.add_flag("--service", arguments_.service, "The key may call on behalf of end users");
        creating.add_option("--expires", arguments_.expires, "Its lifetime, such as 30d");
        addReport(keys, "list", "List the keys", keysList);
        add(keys, "revoke", "Refuse a key from the next call on", keysRevoke)
            .add_option("ID", arguments_.id)
            ->required();
    }

    void addReports() {
        CLI::App& buckets = addReport(app_, "status", "Show the buckets", status);
        buckets.add_option("--user", arguments_.user, "Only those that this user's calls draw on");
        buckets.add_option("--model", arguments_.model, "Only those that calls to this model draw on");

        CLI::App& ledger = addReport(app_, "usage", "Show the ledger, by default today's", usage);
        ledger.add_option("--by", arguments_.by, "user, model, team, plan or day, or several with commas")
            ->delimiter(',');
        addCsvOptions(ledger, "Print CSV");
        ledger.add_option("--from", arguments_.from, "The first day")->type_name("YYYY-MM-DD");
        ledger.add_option("--to", arguments_.to, "The last day")->type_name("YYYY-MM-DD");
        ledger.add_option("--month", arguments_.month)->type_name("YYYY-MM")->excludes("--from", "--to");

        CLI::App& journal = addReport(app_, "calls", "Show the journal, the oldest first", calls);
        journal.add_option("--user", arguments_.user);
        journal.add_option("--model", arguments_.model);
        journal.add_option("--id", arguments_.id, "As in x-headgate-call-id");
        journal.add_option("--last", arguments_.last, "How many")
            ->check(CLI::PositiveNumber)
            ->capture_default_str();
        journal.add_flag("--follow", arguments_.follow, "Go on as calls end; JSON is then one object a line");

        CLI::App& watching = addReport(app_, "watch", "Show other programs' limiter keys", watch);
        watching
            .add_option("--rules", arguments_.file, "How to read them; default: the preset, and by shape")
            ->type_name("FILE");
        watching.add_flag("--propose", arguments_.propose, "Print rules for the keys found, as YAML")
            ->excludes("--json");
        watching.add_option("--refill", arguments_.keyToRefill, "Give a key its whole capacity back")
            ->type_name("KEY")
            ->excludes("--propose");
        watching.add_option("--reset", arguments_.keyToReset, "Delete a key, so that it starts afresh")
            ->type_name("KEY")
            ->excludes("--propose", "--refill");
        watching.add_flag("--yes", arguments_.confirmed, "Confirm a refill or a reset");
    }

    CLI::App& addForSubject(const std::string& name, const std::string& summary, Command command) {
        CLI::App& added = add(app_, name, summary, command);
        CLI::App& whom = *added.add_option_group("Whom")->require_option(1);
        whom.add_option("--user", arguments_.user);
        whom.add_option("--team", arguments_.team);
        whom.add_option("--plan", arguments_.plan, "Its users together");
        whom.add_option("--model", arguments_.model);
        whom.add_flag("--everyone", arguments_.everyone, "Everyone together");
        added.add_option("--message", arguments_.message, "Why, for the history");
        return added;
    }

    void addBucketCommands() {
        addForSubject("reset", "Refill buckets; the ledger stays as it is", reset);

        CLI::App& granting = addForSubject("grant", "Add to one bucket, for this period only", grant);
        CLI::App& what = *granting.add_option_group("What")->require_option(1);
        for (const std::string unit : {"usd", "tokens", "requests"}) {
            what.add_option_function<std::string>("--" + unit,
                                                  [this, unit](const std::string& amount) {
                                                      arguments_.unit = unit;
                                                      arguments_.amount = amount;
                                                  })
                ->type_name("N");
        }
        granting.add_option("--per", arguments_.per,
                            "Which bucket, such as day; default: the one with least left");

        CLI::App& blocking = addForSubject("block", "Refuse new and waiting calls", block);
        blocking.add_option("--for", arguments_.length, "Such as 1h; default: until unblocked");
        blocking.add_flag("--cut-streams", arguments_.cutStreams, "End its open streams too");
        addForSubject("unblock", "Lift a block", unblock);
    }

    void addHoldCommands(CLI::App& holds) {
        addReport(holds, "list", "List the unconfirmed calls", holdsList);
        CLI::App& releasing =
            add(holds, "release", "Take calls that were not billed off the ledger", holdsRelease);
        CLI::App& which = *releasing.add_option_group("Which")->require_option(1);
        which.add_option("ID", arguments_.id);
        which.add_flag("--all", arguments_.all);
        releasing.add_option("--message", arguments_.message, "Why, for the history");
    }

    void addDemoCommands(CLI::App& demo) {
        CLI::App& relay = add(
            demo, "relay", "Run a simulated relay, which needs HEADGATE_RELAY_KEY if that is set", demoRelay);
        relay.add_option("--listen", arguments_.listen)->type_name("HOST:PORT")->required();
        relay.add_flag("--instant", arguments_.instant, "Answer without delay, and never push back");
        add(demo, "traffic", "Send the Demo's users through a gateway whose relay is simulated", demoTraffic)
            .add_option("--gateway", arguments_.gateway, "Default: http://127.0.0.1:8787/v1")
            ->type_name("URL");
    }

    CLI::App app_{"Headgate from the command line: the gateway, its policy and its ledger.", "headgatectl"};
    Arguments arguments_;
    Command chosen_ = nullptr;
};

} // namespace
} // namespace headgate::ctl

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IONBF, 0); // No failure may wait unseen in a buffer until the exit.
    int onlyTheProgramName = 1;               // Qt would take options such as --platform for its own.
    const QCoreApplication application(onlyTheProgramName, argv);
    return headgate::ctl::CommandLine().run(argc, argv);
}
