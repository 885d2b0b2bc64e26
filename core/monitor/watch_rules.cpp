#include "core/monitor/watch_rules.h"

#include "core/policy/decimal.h"
#include "core/policy/files.h"
#include "core/policy/yaml_node.h"

#include <re2/re2.h>

#include <algorithm>

namespace headgate {
namespace {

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
                      "user", "plan"});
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

std::string scanPattern(const WatchRules& rules) {
    std::string shared = rules.empty() ? "" : rules.front().keys;
    for (const WatchRule& rule : rules) {
        shared.erase(std::ranges::mismatch(shared, rule.keys).in1, shared.end());
    }
    return shared.substr(0, shared.find_first_of("{*?[\\")) + "*";
}

} // namespace headgate
