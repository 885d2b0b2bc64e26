#pragma once

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/http/json.h"
#include "core/policy/route.h"

#include <QString>

namespace headgate {

class Headers;
struct ApiTarget;

/// The user that the test client calls as, unless another is chosen.
constexpr std::string_view consoleUser = "console";

struct ChatMessage {
    bool fromUser = true;
    QString text;
};

/// A chat completion. Without messages, it is what a batch's rows have in common.
struct ChatPrompt {
    std::string user{consoleUser};
    std::string service; ///< Set if the user is that service's own.
    std::string model{autoModel};
    Priority priority = Priority::Normal;
    std::optional<TokenCount> maxTokens;
    std::optional<double> temperature;
    std::optional<double> topP;
    std::optional<Money> maxCost;
    std::optional<Duration> maxWait;
    std::string system;
    std::vector<ChatMessage> messages;
    std::string tag = "1"; ///< Under which the gateway reports the call's place in the queue.

    /// The model, and those parameters that are set.
    std::vector<JsonField> parameters() const;

    /// Asks for a stream.
    std::string body() const;

    /// Headgate's own, without the key.
    Headers headers() const;

    /// A shell command that takes its key from HEADGATE_KEY.
    std::string asCurl(const std::string& gatewayUrl) const;
};

std::string messageJson(std::string_view role, std::string_view text);

// Each reads a parameter as people write it, and throws BadInput.
TokenCount parseMaxTokens(const std::string& text);
double parseTemperature(const std::string& text);
double parseTopP(const std::string& text);

/// A whole number from 1 to `most`.
std::int64_t parseCount(const std::string& text, std::int64_t most);

/// Leaves `value` as it is if `text` is empty. Names the option or field in whatever `parser` objects to.
template <typename Value, typename Parser>
void readIfGiven(Value& value, std::string_view name, const std::string& text, Parser parser) {
    try {
        if (!text.empty()) {
            value = parser(text);
        }
    } catch (const BadInput& error) {
        throw BadInput("{}: {}", name, error.what());
    }
}

} // namespace headgate
