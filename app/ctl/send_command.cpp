#include "app/ctl/client_options.h"
#include "app/ctl/table.h"
#include "core/client/chat_client.h"
#include "core/ledger/journal.h"

#include <QCoreApplication>
#include <QJsonDocument>

namespace headgate::ctl {
namespace {

struct SendOptions : CallOptions {
    std::string prompt;
    std::string maxWait;

    void declare(CLI::App& command) {
        CallOptions::declare(command);
        command.add_option("PROMPT", prompt)->required();
        command.add_option("--max-wait", maxWait, "How long it may queue, such as 0s or 5s");
    }
};

ChatResult chat(const ApiTarget& gateway, const ChatPrompt& prompt, bool printsText) {
    ChatClient client;
    ChatResult result;
    std::exception_ptr failureToPrint; // Nothing may be thrown through Qt's event loop.
    QObject::connect(&client, &ChatClient::textArrived, &client, [&](const QString& more) {
        try {
            if (printsText && !failureToPrint) {
                printOut("{}", more.toStdString());
            }
        } catch (const Error&) {
            failureToPrint = std::current_exception();
        }
    });
    QObject::connect(&client, &ChatClient::finished, &client, [&](const ChatResult& finished) {
        result = finished;
        QCoreApplication::quit();
    });
    client.send(gateway, prompt);
    QCoreApplication::exec();
    if (failureToPrint) {
        std::rethrow_exception(failureToPrint);
    }
    return result;
}

void printReply(const SendOptions& options, const ChatResult& result, const std::optional<CallRecord>& call) {
    if (options.json) {
        using Text = ReportField::NeverNull;
        printJson(
            QJsonDocument(toJsonObject({{"id", Text{result.callId}},
                                        {"status", result.status},
                                        {"model", Text{result.model}},
                                        {"text", Text{result.text.toStdString()}},
                                        {"error", result.error.toStdString()},
                                        {"wait_ms", toMilliseconds(result.waited)},
                                        {"input_tokens", call ? ReportField::Value(call->usage.input) : ""},
                                        {"output_tokens", call ? ReportField::Value(call->usage.output) : ""},
                                        {"usd", call ? call->cost.decimal() : ""}})));
    } else if (!result.text.isEmpty()) {
        printOut("\n");
        printErr("{} · waited {} · {}\n", result.model, roughDuration(result.waited),
                 call ? fmt::format("{} in, {} out · {} · as {}", call->usage.input, call->usage.output,
                                    call->cost.text(), call->subject().shownName())
                      : "for its cost, give the gateway's Redis with --redis");
    }
}

void send(const SendOptions& options) {
    ChatPrompt prompt = options.appliedTo({.messages = {{true, QString::fromStdString(options.prompt)}}});
    readIfGiven(prompt.maxWait, "--max-wait", options.maxWait, parseDuration);
    Destination destination(options, true);
    const ChatResult result = chat(destination.reach(), prompt, !options.json);
    Store* store = destination.store();
    printReply(options, result,
               store && !result.callId.empty() ? store->wait(findCall(store->workspace(), result.callId))
                                               : std::nullopt);
    if (!result.error.isEmpty()) {
        throw Error("{}", printableLine(result.error.toStdString()));
    }
}

} // namespace

void addSendCommand(const CommandGroup& program) {
    program.add("send", "Send one prompt under the limits", send);
}

} // namespace headgate::ctl
