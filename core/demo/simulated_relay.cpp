#include "core/demo/simulated_relay.h"

#include "core/gateway/api_error.h"
#include "core/relay/json.h"

#include <QScopeGuard>

namespace headgate {
namespace {

constexpr std::array<std::string_view, 48> replyWords{
    "This",    "reply",   "is",      "simulated:", "no",     "model",   "read",     "your",
    "prompt,", "and",     "nothing", "was",        "really", "billed.", "The",      "call",
    "did",     "take",    "the",     "real",       "path,",  "though.", "It",       "was",
    "routed,", "checked", "against", "every",      "limit",  "in",      "one",      "step,",
    "held",    "at",      "its",     "worst-case", "cost,",  "and",     "then",     "settled",
    "at",      "the",     "usage",   "that",       "the",    "relay",   "reported", "back."};

std::string wordAt(TokenCount index) {
    return (index == 0 ? "" : " ") +
           std::string(replyWords.at(static_cast<std::size_t>(index) % replyWords.size()));
}

std::string usageField(const Usage& usage) {
    return fmt::format(R"(,"usage":{{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{},)"
                       R"("prompt_tokens_details":{{"cached_tokens":{}}}}})",
                       usage.input, usage.output, usage.input + usage.output, usage.cached);
}

std::string envelope(const ChatRequest& request, std::string_view choices, std::string_view more = "") {
    return fmt::format(
        R"({{"id":"{}","object":"chat.completion{}","created":{},"model":{},"choices":[{}]{}}})",
        SimulatedRelay::replyId, request.streams ? ".chunk" : "", systemNow().time_since_epoch() / 1s,
        jsonString(request.model), choices, more);
}

std::string chunk(const ChatRequest& request, std::string_view choices, std::string_view more = "") {
    return "data: " + envelope(request, choices, more) + "\n\n";
}

std::string_view finishReason(const ChatRequest& request, const RelayAnswer& answer) {
    return request.cap() == answer.usage.output ? "length" : "stop";
}

Response plainReply(const ChatRequest& request, const RelayAnswer& answer) {
    if (answer.status != 200) {
        ApiError error(answer.status, answer.status == 429 ? "rate_limit_exceeded" : "simulated_failure",
                       "The simulated relay turned this call down.");
        error.headers.add("retry-after", "2");
        return error.response();
    }
    std::string text;
    for (TokenCount index = 0; index < answer.usage.output; ++index) {
        text += wordAt(index);
    }
    const std::string choice =
        fmt::format(R"({{"index":0,"message":{{"role":"assistant","content":"{}"}},"finish_reason":"{}"}})",
                    text, finishReason(request, answer));
    return jsonResponse(200, envelope(request, choice, answer.reportsUsage ? usageField(answer.usage) : ""));
}

std::string lastEvents(const ChatRequest& request, const RelayAnswer& answer) {
    return chunk(request, fmt::format(R"({{"index":0,"delta":{{}},"finish_reason":"{}"}})",
                                      finishReason(request, answer))) +
           (request.wantsUsage && answer.reportsUsage ? chunk(request, "", usageField(answer.usage)) : "") +
           "data: [DONE]\n\n";
}

} // namespace

RelayAnswer RelayAnswer::of(const ChatRequest& request, TokenCount output) {
    return {.usage = {.input = request.text.likely(),
                      .output = std::min(output, request.cap().value_or(output))}};
}

SimulatedRelay::SimulatedRelay(const Endpoint& listen, std::string key, Behaviour behaviour)
    : key_(std::move(key)), behaviour_(std::move(behaviour)), listener_(loop_.executor(), listen),
      server_(loop_.executor(), [this](Exchange& exchange) { return handle(exchange); }),
      dealing_(loop_.executor()) {
    loop_.post([this] { dealing_.spawn(HttpServer::deal(listener_, {&server_})); });
}

SimulatedRelay::~SimulatedRelay() {
    loop_.wait(stop());
}

Task<> SimulatedRelay::stop() {
    listener_.close();
    co_await dealing_.join();
    co_await server_.stop(0s);
}

void SimulatedRelay::release() {
    loop_.post([this] {
        released_ = true;
        for (Alarm* alarm : paused_) {
            alarm->ring();
        }
    });
}

Task<> SimulatedRelay::handle(Exchange& exchange) {
    std::string body = co_await exchange.readBody();
    Response refusal;
    try {
        if (!key_.empty() && exchange.apiKey() != key_) {
            throw ApiError(401, "invalid_api_key", "The simulated relay does not know the key {}.",
                           exchange.apiKey());
        }
        if (exchange.path() != "/v1/chat/completions") {
            throw ApiError(404, "unknown_url", "The simulated relay serves only /v1/chat/completions.");
        }
        const ChatRequest request(std::move(body));
        co_await answer(exchange, request);
        co_return;
    } catch (const ApiError& error) {
        refusal = error.response();
    } catch (const BadInput& error) {
        refusal = ApiError(400, "invalid_request", "{}", error.what()).response();
    }
    co_await exchange.respond(refusal);
}

Task<> SimulatedRelay::answer(Exchange& exchange, const ChatRequest& request) {
    const RelayAnswer plan = behaviour_(request, exchange.request());
    Alarm alarm(loop_.executor());
    exchange.onInterrupt = [&alarm] { alarm.ring(); };
    const auto forget = qScopeGuard([&] {
        exchange.onInterrupt = nullptr;
        paused_.erase(&alarm);
    });
    const bool streams = request.streams && plan.status == 200;
    if (streams) {
        Response head;
        head.headers.add("content-type", "text/event-stream");
        exchange.beginStream(head);
    }
    co_await alarm.sleep(plan.firstToken + (streams ? 0s : plan.betweenTokens * plan.usage.output));
    for (TokenCount sent = 0; !exchange.callerLeft() && sent != plan.breaksAfter;) {
        if (sent == plan.pausesAfter && !released_) {
            paused_.insert(&alarm);
            co_await alarm.sleep();
        } else if (!streams) {
            const Response response = plainReply(request, plan);
            co_await exchange.respond(response);
            co_return;
        } else if (sent == plan.usage.output) {
            co_await exchange.endStream(lastEvents(request, plan));
            co_return;
        } else {
            const std::string_view role = sent == 0 ? R"("role":"assistant",)" : "";
            co_await exchange.sendPiece(chunk(
                request, fmt::format(R"({{"index":0,"delta":{{{}"content":"{}"}},"finish_reason":null}})",
                                     role, wordAt(sent))));
            ++sent;
            co_await alarm.sleep(plan.betweenTokens);
        }
    }
}

} // namespace headgate
