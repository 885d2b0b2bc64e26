#include "core/watch/watch_rules.h"

#include "core/base/decimal.h"
#include "core/base/files.h"
#include "core/base/yaml_node.h"
#include "core/http/json.h"

#include <re2/re2.h>

#include <algorithm>

namespace headgate {
namespace {

constexpr const char* usualLevelField = "tokens";
constexpr const char* usualTimeField = "last_update";

double parsePositive(const std::string& text) {
    const double number = parseFactor(text);
    if (number <= 0) {
        throw BadInput("'{}' must be more than zero; if it is not known, leave it out.", text);
    }
    return number;
}

Duration parseWindow(const std::string& text) {
    const Duration window = parseDuration(text);
    if (window <= 0s) {
        throw BadInput("A window must be longer than zero.");
    }
    return window;
}

std::shared_ptr<const RE2> compile(const std::string& keys) {
    std::string expression = RE2::QuoteMeta(keys);
    RE2::GlobalReplace(&expression, R"(\\\{(model|user|plan)\\\})", R"((?P<\1>.+))");
    RE2::GlobalReplace(&expression, R"(\\\*)", ".*");
    RE2::Options options(RE2::Latin1); // A key is any bytes.
    options.set_dot_nl(true);
    options.set_log_errors(false);
    auto pattern = std::make_shared<const RE2>(expression, options);
    if (!pattern->ok() || keys.empty() ||
        pattern->NumberOfCapturingGroups() != std::ssize(pattern->NamedCapturingGroups())) {
        throw BadInput(
            "'{}' is not a usable pattern; use each of {{model}}, {{user}} and {{plan}} at most once.", keys);
    }
    return pattern;
}

WatchRule readRule(const YamlNode& node) {
    node.allowFields({"keys", "kind", "capacity", "refill_per_second", "window", "cost_per_call", "model",
                      "user", "plan", "level_field", "time_field"});
    const YamlNode keys = node.require("keys", "A rule");
    WatchRule rule{.keys = keys.text(),
                   .kind = node.require("kind", "A rule").as(watchKindWords),
                   .pattern = keys.as(compile)};
    node.read("capacity", rule.capacity, parsePositive);
    node.read("refill_per_second", rule.refillPerSecond, parsePositive);
    node.read("window", rule.window, parseWindow);
    node.read("cost_per_call", rule.costPerCall, parsePositive);
    const auto asIs = [](const std::string& text) { return text; };
    node.read("model", rule.labels.model, asIs);
    node.read("user", rule.labels.user, asIs);
    node.read("plan", rule.labels.plan, asIs);
    if (rule.kind == WatchKind::TokenBucket) {
        rule.levelField = usualLevelField;
        rule.timeField = usualTimeField;
    }
    node.read("level_field", rule.levelField, asIs);
    node.read("time_field", rule.timeField, asIs);
    if (rule.kind == WatchKind::SlidingWindow) {
        node.require("window", "A sliding_window rule");
    }
    if (rule.kind == WatchKind::TokenBucket && rule.capacity && !rule.refillPerSecond) {
        rule.refillPerSecond =
            *rule.capacity /
            toSeconds(node.require("window", "A bucket without refill_per_second").as(parseWindow));
    }
    return rule;
}

} // namespace

void WatchRule::setKeys(const std::string& text) {
    pattern = compile(text);
    keys = text;
}

std::optional<WatchLabels> WatchRule::match(const std::string& key) const {
    std::array<re2::StringPiece, 4> groups;
    if (!pattern->Match(key, 0, key.size(), RE2::ANCHOR_BOTH, groups.data(),
                        1 + pattern->NumberOfCapturingGroups())) {
        return std::nullopt;
    }
    WatchLabels found = labels;
    for (const auto& [name, number] : pattern->NamedCapturingGroups()) {
        std::string& userOrPlan = name == "user" ? found.user : found.plan;
        (name == "model" ? found.model : userOrPlan) =
            std::string(groups.at(static_cast<std::size_t>(number)));
    }
    return found;
}

WatchRules readWatchRules(const std::string& document) {
    const YamlNode root = YamlNode::parse(document);
    root.allowFields({"watch"});
    root.require("watch", "A file of rules");
    return root.list("watch", readRule);
}

WatchRules presetWatchRules() {
    return readWatchRules(resourceText("watch-preset.yaml"));
}

std::string watchRuleText(const WatchRule& rule) {
    std::string line = fmt::format("{{keys: {}, kind: {}", jsonString(rule.keys), watchKindWords[rule.kind]);
    const auto add = [&](std::string_view field, const auto& value, bool isWanted) {
        line += isWanted ? fmt::format(", {}: {}", field, value) : "";
    };
    const bool isBucket = rule.kind == WatchKind::TokenBucket;
    const bool refillFollows =
        rule.capacity && rule.window && rule.refillPerSecond == *rule.capacity / toSeconds(*rule.window);
    add("capacity", rule.capacity.value_or(0), rule.capacity.has_value());
    add("refill_per_second", rule.refillPerSecond.value_or(0), rule.refillPerSecond && !refillFollows);
    add("window", durationText(rule.window.value_or(0s)), rule.window.has_value());
    add("cost_per_call", rule.costPerCall, rule.costPerCall != 1);
    add("level_field", jsonString(rule.levelField),
        !rule.levelField.empty() && !(isBucket && rule.levelField == usualLevelField));
    add("time_field", jsonString(rule.timeField),
        !rule.timeField.empty() && rule.timeField != usualTimeField);
    add("model", jsonString(rule.labels.model), !rule.labels.model.empty());
    add("user", jsonString(rule.labels.user), !rule.labels.user.empty());
    add("plan", jsonString(rule.labels.plan), !rule.labels.plan.empty());
    return line + "}";
}

std::string writeWatchRules(const WatchRules& rules) {
    std::string document = rules.empty() ? "watch: []\n" : "watch:\n";
    for (const WatchRule& rule : rules) {
        document += "  - " + watchRuleText(rule) + "\n";
    }
    return document;
}

std::size_t placeFor(const WatchProposal& proposal, const WatchRules& rules) {
    const auto taker = std::ranges::find_if(
        rules, [&](const WatchRule& rule) { return rule.match(proposal.example).has_value(); });
    return static_cast<std::size_t>(taker - rules.begin());
}

} // namespace headgate
