#include "core/relay/token_counter.h"

#include "core/http/json.h"
#include "core/http/json_parser.h"

namespace headgate {
namespace {

constexpr Duration countTimeout = 5s;
constexpr Duration missingEndpointCachedFor = 1min;
constexpr double countsInABurst = 50;
constexpr double countsPerSecond = 10;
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
std::optional<EditedJson> countRequestFor(const ApiRequest& request, const std::string& upstreamName) {
    const JsonFound root = parseJsonInPlace(request.body);
    if (isGiven(root["prompt"]) || isGiven(root["thread"])) {
        return std::nullopt;
    }
    const bool isMessage = request.dialect->kind == Dialect::Kind::Messages;
    return EditedJson(request.body, {{"model", jsonString(upstreamName)}},
                      isMessage ? std::span<const std::string_view>(countedInMessages) : countedInResponses);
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

double TokenCounter::countsLeft() const {
    const double returned = toSeconds(sinceLastCount_.elapsed()) * countsPerSecond;
    return countsInABurst - std::max(countsTaken_ - returned, 0.0);
}

bool TokenCounter::mayCount(const ApiRequest& request, const std::string& relayName) const {
    const Dialect::Kind kind = request.dialect->kind;
    const auto lack = lacking_.find({relayName, kind});
    return (kind == Dialect::Kind::Messages || kind == Dialect::Kind::Responses) && countsLeft() >= 1 &&
           (lack == lacking_.end() || lack->second.elapsed() > missingEndpointCachedFor);
}

Task<std::optional<TokenCount>> TokenCounter::count(const ApiRequest& request,
                                                    const std::string& upstreamName,
                                                    const std::string& relayName, Upstream& relay,
                                                    const Headers& headers) {
    const std::optional<EditedJson> body = countRequestFor(request, upstreamName);
    if (!body) {
        co_return std::nullopt;
    }
    const std::vector<std::string_view> pieces = body->pieces();
    countsTaken_ = countsInABurst - countsLeft() + 1;
    sinceLastCount_ = {};
    const Stopwatch counting;
    const Dialect::Kind kind = request.dialect->kind;
    const Dialect& endpoint = kind == Dialect::Kind::Messages ? countingMessages : countingResponses;
    try {
        std::unique_ptr<Upstream::Connection> connection = co_await relay.connect(countTimeout);
        co_await relay.post(*connection, endpoint, "", headers, pieces, countTimeout - counting.elapsed());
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
