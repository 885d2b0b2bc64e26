#include "core/demo/cast.h"

#include "core/base/files.h"
#include "core/http/json.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headgate {
namespace {

// The changes, in days ago. All are under four weeks old, so on any date they tell this month from the last.
constexpr int promptsGrew = 5;
constexpr int engineerJoined = 9;
constexpr int cachingFell = 13;
constexpr int customerGrew = 17;
constexpr int supportMoved = 21;
constexpr int priceRose = 25;

constexpr double growthPerDay = 0.001;

std::vector<Actor> makeCast() {
    const CallPattern coding{"coding", "claude-sonnet-4.5", 48'000, 500, Rhythm::Office, 0.9};
    const CallPattern review{"code-review", "claude-sonnet-4.5", 18'000, 400, Rhythm::Office, 0.64};
    const CallPattern drafting{"drafting", "gpt-4.1", 900, 180, Rhythm::Customers, 0, 0.02};
    const CallPattern chat{"chat", "auto", 300, 120, Rhythm::Customers};
    const CallPattern summaries{"summaries", "balanced", 1500, 200, Rhythm::Customers};
    return {{"engineer-1", "Laptop", coding, 1.6},
            {"engineer-2", "Laptop", coding, 1.3},
            {"engineer-3", "Laptop", coding, 0.9},
            {"engineer-3", "CI", {"test-triage", "gpt-4.1", 9000, 300, Rhythm::Office, 0.5}, 0.8},
            {"engineer-4", "Laptop", coding, 1.1},
            {"engineer-5", "Laptop", coding, 0.7},
            {.user = "engineer-6",
             .keyLabel = "Laptop",
             .pattern = coding,
             .callsPerMinute = 1.8,
             .joinedDaysAgo = engineerJoined},
            {"code-review", "Pull-request bot", review, 3},
            {.user = "nightly-etl",
             .keyLabel = "ETL, production",
             .pattern = {"extraction", "gpt-4.1", 6000, 180},
             .callsPerMinute = 4,
             .runsAway = true},
            {"docs-search", "Search indexer", {"search", "gemini-2.5-flash", 1200, 180}, 62},
            {"support-bot", "Help centre", {"tickets", "helpdesk", 900, 180, Rhythm::Customers}, 26},
            {"sales-assistant", "CRM", {"outreach", "gpt-4.1", 900, 180, Rhythm::Office}, 18},
            {"sales-assistant", "CRM", {"research", "sonar", 600, 500, Rhythm::Office}, 3},
            {"web-app", "Production", drafting, 9, "customer-1042", "pro"},
            {"web-app", "Production", drafting, 3, "customer-2210", "pro"},
            {"web-app", "Production", summaries, 5, "customer-2210", "pro"},
            {"web-app", "Production", summaries, 7, "customer-3377", "pro"},
            {"web-app", "Production", chat, 12, "customer-4471", "free"},
            {"web-app", "Production", chat, 8, "customer-5128", "free"},
            {"web-app", "Production", chat, 4, "customer-6903", "free"}};
}

} // namespace

std::string CallPattern::requestBody(double size) const {
    const auto bytes = static_cast<std::size_t>(static_cast<double>(input) * 4 * size);
    return fmt::format(
        R"({{"model":{},"max_tokens":1000,"messages":[{{"role":"user","content":"[{}] {}"}}]}})",
        jsonString(model), tag, std::string(bytes, 'x'));
}

const CallPattern* CallPattern::of(std::string_view prompt) {
    const auto actor = std::ranges::find_if(
        demoCast(), [prompt](const Actor& each) { return prompt.starts_with('[' + each.pattern.tag + ']'); });
    return actor == demoCast().end() ? nullptr : &actor->pattern;
}

Usage CallPattern::usageOf(TokenCount inputTokens, TokenCount outputTokens) const {
    const auto cached = static_cast<TokenCount>(static_cast<double>(inputTokens) * cachedShare);
    const bool billsWrites = cached > 0 && model.starts_with("claude");
    return {inputTokens, outputTokens, cached, billsWrites ? (inputTokens - cached) / 2 : 0};
}

Caller Actor::callerUnder(const Policy& policy) const {
    return customer.empty() ? callerFor(policy, user)
                            : callerThrough(policy, user, EndUsers::Own, customer, customersPlan);
}

double Actor::callsPerMinuteAt(WallTime time) const {
    const double hour = toSeconds(time.sinceMidnight) / 3600;
    const double daylight = hour > 6.5 && hour < 20.5 ? std::sin(std::numbers::pi * (hour - 6.5) / 14) : 0;
    const bool isWeekend = time.weekday >= 5;
    switch (pattern.rhythm) {
    case Rhythm::Customers:
        return callsPerMinute * (0.7 + 0.3 * daylight) * (isWeekend ? 0.7 : 1);
    case Rhythm::Office:
        return callsPerMinute * (0.25 + 0.75 * daylight) * (isWeekend ? 0.25 : 1);
    case Rhythm::Flat:
        break;
    }
    return callsPerMinute;
}

Actor Actor::asOf(int daysAgo) const {
    Actor then = *this;
    then.callsPerMinute *= daysAgo > joinedDaysAgo ? 0 : 1 - growthPerDay * daysAgo;
    if (user == "nightly-etl" && daysAgo > promptsGrew) {
        then.pattern.input /= 3;
    }
    if (user == "code-review" && daysAgo > cachingFell) {
        then.pattern.cachedShare = 0.92;
    }
    if (customer == "customer-1042" && daysAgo > customerGrew) {
        then.callsPerMinute /= 4;
    }
    return then;
}

const std::vector<Actor>& demoCast() {
    static const std::vector<Actor> cast = makeCast();
    return cast;
}

std::string demoPolicyText() {
    return resourceText("demo-policy.yaml");
}

std::vector<PolicyRevision> revisionsLeadingTo(const Policy& current) {
    Policy beforeMove = current;
    beforeMove.tiers["helpdesk"] = {"gpt-4.1", "deepseek-v3.2"};
    Policy first = beforeMove;
    first.models["gemini-2.5-flash"].price.rates = {Money::parse("0.15"), Money::parse("0.60")};
    return {{demoHistoryDays, "A simulated company", first},
            {priceRose, "The provider raised its prices", beforeMove},
            {supportMoved, "Answer tickets with a cheaper model", current}};
}

} // namespace headgate
