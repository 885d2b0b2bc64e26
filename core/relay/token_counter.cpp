#include "core/relay/token_counter.h"

#include "core/http/json.h"
#include "core/http/json_parser.h"

namespace headgate {
namespace {

constexpr Duration longestQuestion = 5s;
constexpr Duration lackRememberedFor = 1min;
constexpr double questionsInABurst = 50;
constexpr double questionsPerSecond = 10;
constexpr std::size_t largestCountReply = std::size_t{64} << 10U;

constexpr Dialect countingMessages{.vendor = Vendor::Anthropic, .path = "/messages/count_tokens"};
constexpr Dialect countingResponses{.vendor = Vendor::OpenAi, .path = "/responses/input_tokens"};

// These endpoints reject any other field.
constexpr std::array<std::string_view, 10> countedInMessages{
    "output_format", "messages",           "system",        "tools",        "tool_choice", "thinking",
    "mcp_servers",   "context_management", "output_config", "cache_control"};
constexpr std::array<std::string_view, 9> countedInResponses{"input",
                                                             "instructions",
                                                             "tools",
                                                             "tool_choice",
                                                             "reasoning",
                                                             "text",
                                                             "conversation",
                                                             "previous_response_id",
                                                             "parallel_tool_calls"};

/// Nothing if the request has input that the endpoint would leave out.
std::optional<std::string> questionAbout(const ApiRequest& request, const std::string& upstreamName) {
    const bool isMessage = request.dialect->kind == Dialect::Kind::Messages;
    std::string question = R"({"model":)" + jsonString(upstreamName);
    for (const auto [name, value] : simdjson::dom::object(parseJsonInPlace(request.body))) {
        if ((name == "prompt" || name == "thread") && !value.is_null()) {
            return std::nullopt;
        }
        if (isOneOf(name,
                    isMessage ? std::span<const std::string_view>(countedInMessages) : countedInResponses)) {
            question.append(",\"").append(name).append("\":").append(simdjson::minify(value));
        }
    }
    return question + '}';
}

// Anthropic counts what is left after its edits of the context, and gives the whole beside that.
std::optional<TokenCount> countIn(const std::string& reply) {
    const JsonFound root = parseJson(reply);
    TokenCount count = 0;
    TokenCount unedited = 0;
    if (root["input_tokens"].get(count) != simdjson::SUCCESS || count <= 0) {
        return std::nullopt;
    }
    if (root["context_management"]["original_input_tokens"].get(unedited) == simdjson::SUCCESS) {
        count = std::max(count, unedited);
    }
    return std::min(count, mostTokensPerCall);
}

} // namespace

double TokenCounter::questionsLeft() const {
    const double returned = toSeconds(sinceLastQuestion_.elapsed()) * questionsPerSecond;
    return questionsInABurst - std::max(questionsTaken_ - returned, 0.0);
}

bool TokenCounter::mayAsk(const ApiRequest& request, const std::string& relayName) const {
    const Dialect::Kind kind = request.dialect->kind;
    const auto lack = lacking_.find({relayName, kind});
    return (kind == Dialect::Kind::Messages || kind == Dialect::Kind::Responses) && questionsLeft() >= 1 &&
           (lack == lacking_.end() || lack->second.elapsed() > lackRememberedFor);
}

Task<std::optional<TokenCount>> TokenCounter::count(const ApiRequest& request,
                                                    const std::string& upstreamName,
                                                    const std::string& relayName, Upstream& relay,
                                                    const Headers& headers) {
    const std::optional<std::string> question = questionAbout(request, upstreamName);
    if (!question) {
        co_return std::nullopt;
    }
    questionsTaken_ = questionsInABurst - questionsLeft() + 1;
    sinceLastQuestion_ = {};
    const Stopwatch asking;
    const Dialect::Kind kind = request.dialect->kind;
    const Dialect& endpoint = kind == Dialect::Kind::Messages ? countingMessages : countingResponses;
    try {
        std::unique_ptr<Upstream::Connection> connection = co_await relay.connect(longestQuestion);
        co_await relay.post(*connection, endpoint, "", headers, *question,
                            longestQuestion - asking.elapsed());
        co_await connection->awaitResponse();
        const int status = connection->reader.head().status;
        const std::string reply = co_await connection->reader.readAll(largestCountReply);
        relay.recycle(std::move(connection));
        // A 404 may also be about this one call's file or stored response, which another caller's is not.
        const bool namesIds = !request.input.isOnlyText();
        if ((status == 404 && !namesIds) || status == 405 || status == 501) {
            lacking_[{relayName, kind}] = {};
        }
        co_return status == 200 ? countIn(reply) : std::nullopt;
    } catch (const Error&) {
        co_return std::nullopt; // The loose bound stands.
    }
}

} // namespace headgate
