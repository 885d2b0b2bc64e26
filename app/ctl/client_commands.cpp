#include "app/ctl/client_options.h"
#include "app/ctl/table.h"
#include "core/client/chat_client.h"
#include "core/ledger/journal.h"

#include <QCoreApplication>
#include <QJsonDocument>

namespace headgate::ctl {
namespace {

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

void report(const Arguments& arguments, const ChatResult& result, const std::optional<CallRecord>& call) {
    if (arguments.json) {
        printJson(QJsonDocument({{"id", cell(result.callId)},
                                 {"status", result.status},
                                 {"model", cell(result.model)},
                                 {"text", result.text},
                                 {"error", result.error.isEmpty() ? QJsonValue() : result.error},
                                 {"wait_ms", cell(toMilliseconds(result.waited))},
                                 {"input_tokens", call ? cell(call->usage.input) : QJsonValue()},
                                 {"output_tokens", call ? cell(call->usage.output) : QJsonValue()},
                                 {"usd", call ? cell(call->cost.decimal()) : QJsonValue()}}));
    } else if (!result.text.isEmpty()) {
        printOut("\n");
        printErr("{} · waited {} · {}\n", result.model, roughDuration(result.waited),
                 call ? fmt::format("{} in, {} out · {} · as {}", call->usage.input, call->usage.output,
                                    call->cost.text(), call->user)
                      : "for its cost, give the gateway's Redis with --redis");
    }
}

} // namespace

void send(const Arguments& arguments) {
    const ChatPrompt prompt =
        promptOf(arguments, {.messages = {{true, QString::fromStdString(arguments.prompt)}}});
    Destination destination(arguments);
    const ChatResult result = chat(destination.reach(), prompt, !arguments.json);
    Store* store = destination.store();
    report(arguments, result,
           store && !result.callId.empty() ? store->wait(findCall(store->workspace(), result.callId))
                                           : std::nullopt);
    if (!result.error.isEmpty()) {
        throw Error("{}", printableLine(result.error.toStdString()));
    }
}

} // namespace headgate::ctl
