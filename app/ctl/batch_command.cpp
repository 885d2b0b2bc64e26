#include "app/ctl/client_options.h"
#include "app/ctl/gateway_options.h"
#include "app/ctl/table.h"
#include "core/client/batch_run.h"
#include "core/client/results_file.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <csignal>
#include <iostream>

namespace headgate::ctl {
namespace {

struct BatchOptions : CallOptions {
    std::string file;
    std::string results;
    std::string prompt;
    std::string times;
    std::string concurrency;
    std::string rate;
    bool estimateOnly = false;
    bool confirmed = false;
    bool resendUnanswered = false;

    void declare(CLI::App& command) {
        CallOptions::declare(command);
        CLI::Option* fileOption = command.add_option("FILE", file, ".csv, .jsonl or .txt");
        CLI::Option* resultsOption =
            command.add_option("--results", results, "Default: NAME.results.jsonl beside FILE")
                ->type_name("FILE");
        CLI::Option* promptOption = command.add_option("--prompt", prompt, "In place of FILE")
                                        ->excludes(fileOption)
                                        ->needs(resultsOption);
        command.add_option("--times", times, "How often to send --prompt")
            ->type_name("N")
            ->needs(promptOption);
        command.add_option("--concurrency", concurrency, "Calls at once; default: 4")->type_name("N");
        command.add_option("--rate", rate, "The most calls a minute")->type_name("N");
        command.add_flag("--estimate", estimateOnly, "Say what it would cost, and send nothing");
        command.add_flag("--yes", confirmed, "Do not ask after the estimate, even on a terminal");
        command.add_flag("--resend-unanswered", resendUnanswered, "Although they may have been billed");
        declareCsv(command, "At the end, print every row's result")->excludes("--estimate");
    }
};

BatchOrder orderOf(const BatchOptions& options) {
    if (options.file.empty() && options.prompt.empty()) {
        throw BadInput("Give a FILE of prompts, or --prompt TEXT with --times N.");
    }
    BatchOrder order{.file = QString::fromStdString(options.file),
                     .prompt = options.prompt,
                     .resultsPath = QString::fromStdString(options.results),
                     .resendsUnanswered = options.resendUnanswered};
    order.defaults = options.appliedTo(order.defaults);
    order.resultsPath = order.resultsPath.isEmpty() ? resultsPathFor(order.file) : order.resultsPath;
    const QFileInfo output(QString::fromStdString(options.output));
    const auto isOutput = [&](const QFileInfo& file) {
        return file.exists() ? file == output : file.absoluteFilePath() == output.absoluteFilePath();
    };
    if (!options.output.empty() &&
        (isOutput(QFileInfo(order.file)) || isOutput(QFileInfo(order.resultsPath)))) {
        throw BadInput("--output would replace the batch's prompts or results; name another file.");
    }
    readIfGiven(order.times, "--times", options.times, parseTimes);
    return order;
}

void say(const std::string& line) {
    printErr("{}\n", printableLine(line));
}

std::string tallyOf(const BatchResults& results) {
    return fmt::format("{} of {} answered, {} failed, {} unanswered · {}", results.count(RowStatus::Answered),
                       results.size(), results.count(RowStatus::Failed), results.count(RowStatus::Unanswered),
                       results.cost().text());
}

void announce(const BatchPlan& plan) {
    if (const std::set<std::string>& ignored = plan.prompts.ignored; !ignored.empty()) {
        say("Not sent, as a batch does not know them: " +
            joined(std::vector(ignored.begin(), ignored.end())));
    }
    if (plan.earlier.unsent() < std::ssize(plan.earlier)) {
        say("So far: " + tallyOf(plan.earlier));
    }
    if (plan.due == 0) {
        return;
    }
    const std::optional<BatchEstimate>& estimate = plan.estimate;
    say(fmt::format("To send: {} · {}", plan.due,
                    estimate
                        ? fmt::format("about {}, at most {}", estimate->likely.text(), estimate->most.text())
                        : "for an estimate, give the gateway's Redis with --redis"));
    if (estimate && estimate->refused > 0) {
        say(fmt::format("The policy would refuse {} of them. {}", estimate->refused, estimate->firstRefusal));
    }
}

void confirm(const BatchOptions& options) {
    if (!options.confirmed && isatty(STDIN_FILENO) != 0) {
        printErr("Send them? [y/N] ");
        if (std::string answer;
            !std::getline(std::cin, answer) || !(answer.starts_with('y') || answer.starts_with('Y'))) {
            throw Error("Nothing was sent.");
        }
    }
}

/// The first SIGINT or SIGTERM cancels the run, and the second abandons it.
BatchProgress runToEnd(const BatchPlanPtr& plan, const BatchPace& pace, const ApiTarget& gateway,
                       BatchResults& results) {
    boost::asio::io_context context;
    boost::asio::signal_set signals(context, SIGINT, SIGTERM);
    BatchRun run(plan, pace, gateway);
    const Duration betweenReports = isatty(STDERR_FILENO) != 0 ? 1s : 10s;
    bool isCancelled = false;
    const std::function<void(const boost::system::error_code&, int)> onSignal = [&](const auto& /*error*/,
                                                                                    int /*signal*/) {
        if (std::exchange(isCancelled, true)) {
            run.abandon();
        } else {
            run.cancel();
            say("Stopping once the calls in flight have ended; interrupt again to give them up.");
        }
        signals.async_wait(onSignal);
    };
    signals.async_wait(onSignal);
    for (Stopwatch sinceReport;;) {
        BatchProgress progress = run.poll(results);
        if (progress.state == BatchProgress::State::Ended) {
            return progress;
        }
        if (sinceReport.elapsed() >= betweenReports) {
            sinceReport = {};
            say(fmt::format("{} · {} in flight, {} throttled{}", tallyOf(results), progress.inFlight,
                            progress.throttled, progress.throttle.empty() ? "" : " · " + progress.throttle));
        }
        context.run_for(10ms);
    }
}

void printRows(const BatchOptions& options, const BatchPlan& plan, const BatchResults& results) {
    Table table(options, {"id", "status", "model", "text", "finish_reason", "input_tokens", "output_tokens",
                          "usd", "ms", "error"});
    for (std::size_t row = 0; row < results.size(); ++row) {
        ReportRow fields = results[row] ? results[row]->details() : ReportRow{{"status", "unsent"}};
        fields.push_back({"id", plan.prompts.rows[row].id});
        table.add(fields);
    }
    table.print();
}

void printOutcome(const BatchOptions& options, const BatchPlan& plan, const BatchResults& results,
                  const BatchProgress& progress) {
    if (options.csv) {
        printRows(options, plan, results);
    } else if (options.json) {
        const auto estimated = [&](Money BatchEstimate::* amount) {
            return plan.estimate ? ((*plan.estimate).*amount).decimal() : "";
        };
        printJson(QJsonDocument(toJsonObject({{"rows", std::ssize(results)},
                                              {"due", plan.due},
                                              {"likely_usd", estimated(&BatchEstimate::likely)},
                                              {"most_usd", estimated(&BatchEstimate::most)},
                                              {"answered", results.count(RowStatus::Answered)},
                                              {"failed", results.count(RowStatus::Failed)},
                                              {"unanswered", results.count(RowStatus::Unanswered)},
                                              {"unsent", results.unsent()},
                                              {"throttled", progress.throttled},
                                              {"usd", results.cost().decimal()},
                                              {"results", plan.order.resultsPath.toStdString()}})));
    }
}

void requireAllAnswered(const BatchPlan& plan, const BatchResults& results, const BatchProgress& progress) {
    if (!progress.problem.empty() || results.unsent() > 0) {
        throw Error("{} The same command resumes the run.",
                    progress.problem.empty() ? "Cancelled." : printableLine(progress.problem));
    }
    for (std::size_t row = 0; row < results.size(); ++row) {
        if (const RowResult& result = *results[row]; result.status != RowStatus::Answered) {
            say(fmt::format("Row {}: {}", plan.prompts.rows[row].id, result.error));
            throw Error(
                "Not every row was answered. The same command sends the failed ones again; unanswered "
                "ones may have been billed, and go again only with --resend-unanswered.");
        }
    }
}

void batch(const BatchOptions& options) {
    const BatchOrder order = orderOf(options);
    BatchPace pace;
    readIfGiven(pace.concurrency, "--concurrency", options.concurrency, parseConcurrency);
    readIfGiven(pace.perMinute, "--rate", options.rate, parseRate);
    allowManyConnections();
    Destination destination(options, !options.estimateOnly);
    const BatchPlanPtr plan = planBatch(order, destination.policy());
    announce(*plan);
    BatchResults results = plan->earlier;
    BatchProgress progress;
    if (!options.estimateOnly && plan->due > 0) {
        confirm(options);
        progress = runToEnd(plan, pace, destination.reach(), results);
        say(fmt::format("{} · {} throttled · {} · results in {}", tallyOf(results), progress.throttled,
                        roughDuration(progress.elapsed), order.resultsPath.toStdString()));
    }
    printOutcome(options, *plan, results, progress);
    if (!options.estimateOnly) {
        requireAllAnswered(*plan, results, progress);
    }
}

} // namespace

void addBatchCommand(const CommandGroup& program) {
    program.add("batch", "Send a file of prompts under the limits, or resume that", batch);
}

} // namespace headgate::ctl
