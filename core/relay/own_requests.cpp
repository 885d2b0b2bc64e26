#include "core/relay/own_requests.h"

#include "core/relay/request_fields.h"
#include "core/relay/usage_report.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration longestLifetime = 24h;

/// These bodies go nowhere else, so a field that is not known is a slip.
void readOnly(const std::string& json, std::span<const std::string_view> names,
              const std::function<void(const RequestField&)>& visit) {
    readRequestFields(json, names, [&](const RequestField& field) {
        if (std::ranges::find(names, field.name) == names.end()) {
            throw BadInput("'{}' is not a field here; {}", field.name.substr(0, 100),
                           suggestion(field.name.substr(0, 100), names));
        }
        visit(field);
    });
}

} // namespace

AdmitBody::AdmitBody(const std::string& json) {
    constexpr std::array<std::string_view, 6> names{"model", "input_tokens", "max_output_tokens",
                                                    "id",    "ttl",          "user"};
    std::optional<TokenCount> input;
    readOnly(json, names, [&](const RequestField& field) {
        if (field.name == "model") {
            model = field.text();
        } else if (field.name == "input_tokens") {
            input = field.count(0, mostTokensPerCall);
        } else if (field.name == "max_output_tokens") {
            cap = field.count(0, mostTokensPerCall);
        } else if (field.name == "id") {
            id = field.text();
        } else if (field.name == "ttl") {
            lifetime = field.count(1, longestLifetime / 1s) * 1s;
        } else {
            user = field.text();
        }
    });
    if (model.empty() || !input) {
        throw BadInput("An admission needs 'model' and 'input_tokens'.");
    }
    checkName(model);
    countedTokens = *input;
    isFramed = false;
    hasOutput = cap != 0;
}

SettleBody::SettleBody(const std::string& json) {
    constexpr std::array<std::string_view, 2> names{"hold", "usage"};
    std::optional<Usage> reported;
    readOnly(json, names, [&](const RequestField& field) {
        if (field.name == "hold") {
            hold = field.text();
            return;
        }
        const JsonFound given = simdjson::dom::element(field.value);
        const bool hasOutput = isGiven(given["completion_tokens"]) || isGiven(given["output_tokens"]);
        reported = usageIn(given);
        if (!reported && !hasOutput) {
            reported = embeddingUsageIn(given);
        }
    });
    if (hold.empty() || !reported) {
        throw BadInput(
            "A settlement needs 'hold', and 'usage' as the provider reported it, with no negative count; "
            R"(for a call that failed, give {{"input_tokens": 0, "output_tokens": 0}}.)");
    }
    usage = *reported;
}

} // namespace headgate
