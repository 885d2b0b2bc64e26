#include "core/relay/complaint.h"

#include "core/http/json_parser.h"

#include <QByteArray>
#include <QRegularExpression>
#include <fmt/core.h>

namespace headgate {
namespace {

constexpr std::size_t bytesRead = 2048;
constexpr TokenCount leastCapTried = 256;

/// What the error itself says, where it can be told apart: some relays quote the request beside it.
std::string wordsOf(std::string_view body) {
    const JsonFound root = parseJson(body);
    const JsonFound error = root["error"].is_object() ? root["error"] : root["response"]["error"];
    std::string words;
    for (const JsonFound& part : {error["type"], error["code"], error["param"], error["message"],
                                  error["details"]["error_code"], error["metadata"]["raw"]}) {
        words.append(textIn(part).substr(0, bytesRead)) += ' ';
    }
    if (!error.is_object()) {
        words = body.substr(0, bytesRead);
    }
    return QByteArray::fromStdString(words).toLower().replace(",", "").toStdString();
}

} // namespace

Complaint::Complaint(int status, std::string_view errorBody) : status_(status), words_(wordsOf(errorBody)) {}

int Complaint::statusOf(std::string_view errorBody) {
    const JsonFound root = parseJson(errorBody);
    for (const JsonFound& place :
         {root["error"]["code"], root["error"]["status"], root["error"]["status_code"], root["code"]}) {
        if (std::int64_t status = 0;
            place.get(status) == simdjson::SUCCESS && status >= 400 && status < 600) {
            return static_cast<int>(status);
        }
    }
    constexpr std::array<std::pair<std::string_view, int>, 12> byWord{{{"overloaded", 529},
                                                                       {"insufficient_quota", 429},
                                                                       {"rate_limit", 429},
                                                                       {"rate limit", 429},
                                                                       {"billing_error", 402},
                                                                       {"authentication_error", 401},
                                                                       {"permission_error", 403},
                                                                       {"not_found", 404},
                                                                       {"timeout_error", 504},
                                                                       {"context_length", 400},
                                                                       {"context length", 400},
                                                                       {"invalid_", 400}}};
    const Complaint complaint(0, errorBody);
    const auto* found =
        std::ranges::find_if(byWord, [&](const auto& each) { return complaint.containsAny({each.first}); });
    return found == byWord.end() ? 502 : found->second;
}

bool Complaint::containsAny(std::initializer_list<std::string_view> phrases) const {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return words_.contains(phrase); });
}

bool Complaint::isQuotaSpent() const {
    // OpenRouter answers 402 too when only this call is more than the account can pay for.
    return (status_ == 402 && !containsAny({"fewer max_tokens"})) ||
           containsAny({"insufficient_quota", "billing_error", "credit balance is too low",
                        "enforced_spend_limit_reached", "reached your specified api usage limits",
                        "reached your specified workspace api usage limits"});
}

bool Complaint::namesContextWindow() const {
    return containsAny({"context_length_exceeded", "context length", "context window", "context limit",
                        "context size", "max_model_len", "prompt is too long", "input is too long",
                        "input token count"});
}

bool Complaint::isInputTooLong() const {
    return status_ < 500 &&
           (namesContextWindow() || containsAny({"request too large for", "fewer max_tokens"}));
}

bool Complaint::isModelUnknown() const {
    return containsAny({"model_not_found", "not a valid model"}) ||
           (status_ == 404 && containsAny({"model", "endpoints"}));
}

bool Complaint::rejectsField(std::string_view capField, TokenCount cap) const {
    // Some relays quote the request beside a field that they do not know, so only a number right after it is
    // a size.
    const bool isAboutSize =
        containsAny({fmt::format("{} {}", capField, cap), fmt::format("{}: {}", capField, cap)});
    return (status_ == 400 || status_ == 422) && containsAny({capField}) && !namesContextWindow() &&
           !isAboutSize &&
           containsAny({"unsupported_parameter", "unsupported parameter", "is not supported",
                        "extra_forbidden", "not permitted", "unknown_parameter", "unknown parameter",
                        "unknown field", "unknown name", "unrecognized", "unexpected", "is unsupported"});
}

bool Complaint::countsInputToo() const {
    return status_ == 429 || status_ == 413 || namesContextWindow() ||
           containsAny({"inputs", "input tokens", "prompt"});
}

bool Complaint::statesModelsLimit(TokenCount cap) const {
    return status_ != 402 && !countsInputToo() && containsAny({std::to_string(cap)});
}

std::optional<TokenCount> Complaint::lowerCap(TokenCount cap, TokenCount likelyInput) const {
    static const QRegularExpression number(R"(\b\d{3,9}\b)");
    const bool namesCap =
        containsAny({"max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens",
                     "maxoutputtokens", "output tokens", "the completion", "the output"});
    const bool isAboutSize = status_ == 429 ? containsAny({"request too large for"})
                                            : namesCap || containsAny({"request too large for"});
    if (status_ >= 500 || !isAboutSize || isQuotaSpent() || containsAny({"higher max", "was reached"})) {
        return std::nullopt;
    }
    // The largest number below the cap is the relay's limit, if the complaint has one.
    TokenCount limit = 0;
    for (auto found = number.globalMatch(QString::fromStdString(words_)); found.hasNext();) {
        const TokenCount tokens = found.next().captured().toLongLong();
        limit = tokens < cap && tokens >= 2 * leastCapTried ? std::max(limit, tokens) : limit;
    }
    TokenCount lower = limit;
    if (status_ != 402 && countsInputToo()) {
        lower = (limit > likelyInput * 5 / 4 ? limit - likelyInput : cap) / 2;
    } else if (limit == 0) {
        lower = cap / 4;
    }
    return lower >= leastCapTried ? std::optional(lower) : std::nullopt;
}

} // namespace headgate
