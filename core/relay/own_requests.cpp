#include "core/relay/own_requests.h"

#include "core/relay/request_fields.h"
#include "core/relay/service_variant.h"
#include "core/relay/usage_tally.h"

#include <algorithm>

namespace headgate {
namespace {

/// These bodies go nowhere else, so a field that is not known is a slip.
void readOnly(const std::string& json, std::span<const std::string_view> names,
              const std::function<void(const RequestField&)>& visit) {
    readRequestFields(json, names, [&](const RequestField& field) {
        if (!std::ranges::contains(names, field.name)) {
            throw BadInput("'{}' is not a field here; {}", field.name.substr(0, 100),
                           suggestion(field.name.substr(0, 100), names));
        }
        visit(field);
    });
}

} // namespace

AdmitBody::AdmitBody(const std::string& json) {
    constexpr std::array<std::string_view, 7> names{"model", "input_tokens", "max_output_tokens", "id",
                                                    "ttl",   "user",         "safety_identifier"};
    std::optional<TokenCount> tokens;
    readOnly(json, names, [&](const RequestField& field) {
        if (field.name == "model") {
            model = field.text();
        } else if (field.name == "input_tokens") {
            tokens = field.count(0, mostTokensPerCall);
        } else if (field.name == "max_output_tokens") {
            cap = field.count(0, mostTokensPerCall);
        } else if (field.name == "id") {
            id = field.text();
        } else if (field.name == "ttl") {
            lifetime = field.count(1, longestLifetime / 1s) * 1s;
        } else {
            (field.name == "user" ? named.user : named.safetyIdentifier) = field.text();
        }
    });
    if (model.empty() || !tokens) {
        throw BadInput("An admission needs 'model' and 'input_tokens'.");
    }
    checkName(model);
    input.tokens = *tokens;
    budgetMayLowerCap = false; // The application may not look at the answer's cap.
    isFramed = false;
    hasOutput = cap != 0;
}

SettleBody::SettleBody(const std::string& json) {
    constexpr std::array<std::string_view, 4> names{"hold", "usage", "service_tier", "unconfirmed"};
    UsageCounts counts;
    bool isUnconfirmed = false;
    readOnly(json, names, [&](const RequestField& field) {
        if (field.name == "hold") {
            hold = field.text();
        } else if (field.name == "unconfirmed") {
            isUnconfirmed = field.flag();
        } else if (field.name == "service_tier") {
            addVariant(report.variants, field.name, field.text());
        } else {
            UsageCounts::refuseUnknown(simdjson::dom::element(field.value));
            tallyUsage(simdjson::dom::element(field.value), counts, report);
        }
    });
    const bool isWhole = counts.isWhole() && report.usage;
    if (hold.empty() || isWhole == isUnconfirmed) {
        throw BadInput(
            "A settlement needs 'hold', and 'usage' as the provider reported it, with no negative count. "
            R"(For a call that failed, give {{"input_tokens": 0, "output_tokens": 0}}; for one whose usage is )"
            R"(not known, give "unconfirmed": true instead.)");
    }
    if (isUnconfirmed) {
        report = {};
    }
}

} // namespace headgate
