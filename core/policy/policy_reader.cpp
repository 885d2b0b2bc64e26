#include "core/base/decimal.h"
#include "core/policy/calendar.h"
#include "core/policy/policy_file.h"
#include "core/policy/price_reader.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace headgate {
namespace {

constexpr std::size_t mostLimitsPerList = 64;
constexpr std::size_t mostModelsPerTier = 16;
constexpr std::size_t mostRoutes = 100;
constexpr std::size_t mostAliasesPerModel = 100;
constexpr Duration longestQueueWait = 1h;
constexpr std::int64_t shortestJournal = 1000;
constexpr std::int64_t longestJournal = 1'000'000;

std::string parseName(const std::string& text) {
    checkName(text);
    return text;
}

std::string faultOf(const std::function<void()>& read) {
    try {
        read();
        return {};
    } catch (const YamlError& error) {
        return error.cause();
    } catch (const BadInput& error) {
        return error.what();
    }
}

/// A parser for the name of something that the policy defines.
template <typename Value>
auto nameIn(const Named<Value>& named, std::string_view kind) {
    return [&named, kind](const std::string& name) {
        if (named.find(name) == nullptr) {
            throw BadInput("There is no {} '{}'; {}", kind, name, suggestion(name, named.names()));
        }
        return name;
    };
}

/// Turns a parser of text into a reader of list items.
template <typename Parser>
auto each(Parser parser) {
    return [parser](const YamlNode& item) { return item.as(parser); };
}

std::vector<std::pair<std::string, YamlNode>> entriesOf(const YamlNode& parent, std::string_view field) {
    const auto node = parent.find(field);
    return node ? node->entries() : std::vector<std::pair<std::string, YamlNode>>();
}

/// Reads `formerly` for the entries of one kind, of which only one can keep a name's usage.
class FormerNamesReader {
public:
    FormerNames read(const std::string& name, const YamlNode& entry) {
        return entry.list(
            "formerly", each([&](const std::string& former) {
                checkName(former);
                if (former == name) {
                    throw BadInput("'{}' is the present name; take it out of 'formerly'.", name);
                }
                if (!claimed_.insert(former).second) {
                    throw BadInput(
                        "'{}' is in 'formerly' twice, but only one can keep its usage; remove one.", former);
                }
                return former;
            }));
    }

private:
    std::set<std::string> claimed_;
};

/// Reads the models, plans, teams or users.
template <typename Value, typename Reader>
void readSubjects(const YamlNode& root, std::string_view field, Named<Value>& named, Reader read) {
    FormerNamesReader formerNames;
    for (const auto& [name, node] : entriesOf(root, field)) {
        Value value = read(name, node);
        value.formerly = formerNames.read(name, node);
        named[name] = std::move(value);
    }
}

ScheduleEntry readScheduleEntry(const YamlNode& node, Unit unit) {
    node.allowFields({"days", "from", "to", "amount"});
    ScheduleEntry entry{.to = 24h};
    for (const std::size_t day : node.list("days", each(weekdayWords))) {
        entry.days.set(day);
    }
    if (entry.days.none()) {
        entry.days.set();
    }
    node.read("from", entry.from, parseClockTime);
    node.read("to", entry.to, parseClockTime);
    entry.amount = node.require("amount", "A schedule entry").as(std::bind_front(Quantity::parse, unit));
    return entry;
}

Quantity readAmount(const YamlNode& limit) {
    std::vector<Quantity> amounts;
    for (const std::string_view word : unitWords.all) {
        if (const auto node = limit.find(word)) {
            amounts.push_back(node->as(std::bind_front(Quantity::parse, unitWords.parse(word))));
        }
    }
    if (amounts.size() != 1) {
        limit.fail(
            "A limit needs exactly one of requests, tokens, usd and concurrent; write each as its own.");
    }
    return amounts.front();
}

Limit readLimit(const YamlNode& node, const Policy& policy) {
    node.allowFields({"requests", "tokens", "usd", "concurrent", "per", "algorithm", "burst", "model", "mode",
                      "schedule", "count_cached", "hold", "pace"});
    Limit limit{.amount = readAmount(node)};
    if (limit.unit() != Unit::Concurrent) {
        limit.per = node.require("per", "This limit").as(Period::parse);
    } else if (node.find("per")) {
        node.fail("A limit on concurrent calls has no 'per'; remove it.");
    }
    node.read("burst", limit.burst, std::bind_front(Quantity::parse, limit.unit()));
    limit.algorithm = limit.defaultAlgorithm();
    node.read("algorithm", limit.algorithm, algorithmWords);
    node.read("model", limit.model, nameIn(policy.models, "model"));
    node.read("mode", limit.mode, modeWords);
    node.read("hold", limit.hold, holdWords);
    node.readFlag("count_cached", limit.countCached);
    node.readFlag("pace", limit.pace);
    limit.schedule =
        node.list("schedule", [&](const YamlNode& item) { return readScheduleEntry(item, limit.unit()); });
    node.blame([&] { limit.check(); });
    return limit;
}

Limits readLimits(const YamlNode& parent, const Policy& policy, std::string_view field = "limits") {
    Limits limits;
    for (const YamlNode& node : parent.list(field, [](const YamlNode& item) { return item; })) {
        Limit limit = readLimit(node, policy);
        if (findTwin(limits, limit) != nullptr) {
            node.fail(fmt::format("There are two limits on {} in one list; keep one.", limit.kindText()));
        }
        if (limits.size() == mostLimitsPerList) {
            node.fail(fmt::format("A list may have at most {} limits.", mostLimitsPerList));
        }
        limits.push_back(std::move(limit));
    }
    return limits;
}

Adaptive readAdaptive(const YamlNode& node) {
    node.allowFields({"min", "max"});
    Adaptive adaptive;
    node.read("min", adaptive.min, parseFactor);
    node.read("max", adaptive.max, parseFactor);
    if (adaptive.min <= 0 || adaptive.min > adaptive.max) {
        node.fail("adaptive needs a min above 0, and a max that is at least the min.");
    }
    return adaptive;
}

Model readModel(const std::string& name, const YamlNode& node, const Policy& policy) {
    if (name == autoModel) {
        node.fail("The name 'auto' is kept for routes; call the model something else.");
    }
    node.allowFields({"price", "aliases", "relay", "upstream_name", "cap_field", "ask_for_usage", "max_input",
                      "max_output", "attachment_tokens", "limits", "adaptive", "formerly"});
    Model model{.price = readPrice(node.require("price", fmt::format("The model '{}'", name)))};
    model.aliases = node.list("aliases", each(parseName));
    if (model.aliases.size() > mostAliasesPerModel) {
        node.fail(
            fmt::format("A model may have at most {} aliases; use * to cover many.", mostAliasesPerModel));
    }
    node.read("relay", model.relay, parseName);
    node.read("upstream_name", model.upstreamName, parseName);
    node.read("cap_field", model.capField, capFieldWords);
    node.readFlag("ask_for_usage", model.askForUsage);
    node.read("max_input", model.maxInput, parseTokens);
    node.read("max_output", model.maxOutput, parseTokens);
    node.read("attachment_tokens", model.attachmentTokens, parseTokens);
    if (const auto adaptive = node.find("adaptive")) {
        model.adaptive = readAdaptive(*adaptive);
    }
    model.limits = readLimits(node, policy);
    if (model.maxOutput == 0 || model.maxInput == 0) {
        node.fail("max_input and max_output must be at least 1.");
    }
    if (std::ranges::any_of(model.limits, [](const Limit& limit) { return !limit.model.empty(); })) {
        node.fail("A model's own limits take no 'model' field; remove it.");
    }
    return model;
}

void readModels(const YamlNode& root, Policy& policy) {
    const YamlNode models = root.require("models", "A policy");
    readSubjects(root, "models", policy.models, [&](const std::string& name, const YamlNode& node) {
        return readModel(name, node, policy);
    });
    if (policy.models.empty()) {
        models.fail("A policy needs at least one model, with its price.");
    }
}

Plan readPlan(const YamlNode& node, const Policy& policy) {
    node.allowFields({"models", "max_call_usd", "max_priority", "limits", "shared_limits", "formerly"});
    Plan plan;
    if (node.find("models")) {
        plan.models = node.list("models", each(nameIn(policy.models, "model")));
    }
    node.read("max_call_usd", plan.maxCallCost,
              [](const std::string& text) { return Quantity::parse(Unit::Usd, text).money(); });
    node.read("max_priority", plan.maxPriority, priorityWords);
    plan.limits = readLimits(node, policy);
    plan.sharedLimits = readLimits(node, policy, "shared_limits");
    return plan;
}

Team readTeam(const YamlNode& node, const Policy& policy) {
    node.allowFields({"limits", "formerly"});
    return {readLimits(node, policy)};
}

User readUser(const YamlNode& node, const Policy& policy) {
    node.allowFields({"plan", "team", "limits", "services", "formerly"});
    User user;
    node.read("plan", user.plan, nameIn(policy.plans, "plan"));
    node.read("team", user.team, nameIn(policy.teams, "team"));
    user.limits = readLimits(node, policy);
    if (node.find("services")) {
        user.services = node.list("services", each(parseName));
    }
    return user;
}

Tier readTier(const std::string& name, const YamlNode& node, const Policy& policy) {
    if (name == autoModel || policy.models.find(name) != nullptr) {
        node.fail(fmt::format("Callers could not tell the tier '{}' from the model; rename the tier.", name));
    }
    Tier tier;
    for (const YamlNode& item : node.items()) {
        std::string model = item.as(nameIn(policy.models, "model"));
        if (std::ranges::find(tier, model) != tier.end()) {
            item.fail(fmt::format("The tier '{}' lists '{}' twice; keep one.", name, model));
        }
        tier.push_back(std::move(model));
    }
    if (tier.empty() || tier.size() > mostModelsPerTier) {
        node.fail(fmt::format("The tier '{}' needs from 1 to {} models.", name, mostModelsPerTier));
    }
    return tier;
}

Route readRoute(const YamlNode& node, const Policy& policy) {
    node.allowFields({"when", "tier"});
    Route route{.tier = node.require("tier", "A route").as(nameIn(policy.tiers, "tier"))};
    if (const auto when = node.find("when")) {
        when->allowFields({"priority", "plan", "has", "matches", "input_tokens_over", "budget_used_over"});
        route.priorities = when->list("priority", each(priorityWords));
        route.plans = when->list("plan", each(nameIn(policy.plans, "plan")));
        route.has = when->list("has", each(featureWords));
        when->read("matches", route.matches, [](const std::string& text) { return Pattern(text); });
        when->read("input_tokens_over", route.inputTokensOver, parseTokens);
        when->read("budget_used_over", route.budgetUsedOver, parseShare);
    }
    return route;
}

void readQueue(const YamlNode& node, Policy& policy) {
    node.allowFields({"critical", "normal", "batch", "holds"});
    for (const auto& [field, value] : node.entries()) {
        const Duration wait = value.as(parseDuration);
        if (wait > longestQueueWait) {
            value.fail(fmt::format("A call may wait at most {}.", durationText(longestQueueWait)));
        }
        (field == "holds" ? policy.queueForHolds
                          : policy.queue.at(static_cast<std::size_t>(priorityWords.parse(field)))) = wait;
    }
}

Alert readAlert(const YamlNode& node) {
    node.allowFields({"when", "value", "for"});
    Alert alert{.when = node.require("when", "An alert").as(alertWords)};
    const YamlNode value = node.require("value", "An alert");
    if (alert.when == AlertKind::BudgetRunsOutWithin) {
        alert.within = value.as(parseDuration);
    } else {
        alert.share = value.as(parseShare);
    }
    node.read("for", alert.lasting, parseDuration);
    return alert;
}

std::int64_t parseJournalLength(const std::string& text) {
    const std::int64_t calls = parseDecimal(text, 0);
    if (calls < shortestJournal || calls > longestJournal) {
        throw BadInput("The journal keeps from 1k to 1M calls.");
    }
    return calls;
}

std::string parseEndUserHeader(const std::string& name) {
    static const RE2 token(R"([\w-]{1,100})");
    static const RE2 secret("(?i)authorization|proxy-authorization|cookie|(x-)?api-key");
    if (!RE2::FullMatch(name, token)) {
        throw BadInput("'{}' is not the name of a header; write it like X-OpenWebUI-User-Email.", name);
    }
    if (RE2::FullMatch(name, secret)) {
        throw BadInput(
            "The header {} carries a secret, which would be stored as a user's name; choose another.", name);
    }
    return name;
}

} // namespace

PolicyFile readPolicy(const std::string& document) {
    return readPolicyTree(YamlNode::parse(document));
}

PolicyFile readPolicyTree(const YamlNode& root) {
    root.allowFields({"base_version", "timezone", "limits", "models", "default_plan", "plans", "teams",
                      "users", "tiers", "routes", "queue", "alerts", "journal", "end_user_header"});
    PolicyFile file;
    Policy& policy = file.policy;
    root.read("base_version", file.baseVersion,
              [](const std::string& text) { return parseDecimal(text, 0); });
    root.read("timezone", policy.timezone, [](const std::string& zone) {
        const Calendar mustExist(zone);
        return zone;
    });

    // Each part is read after those that it can name.
    readModels(root, policy);
    policy.limits = readLimits(root, policy);
    const auto reader = [&](auto read) {
        return
            [&policy, read](const std::string& /*name*/, const YamlNode& node) { return read(node, policy); };
    };
    readSubjects(root, "plans", policy.plans, reader(readPlan));
    root.read("default_plan", policy.defaultPlan, nameIn(policy.plans, "plan"));
    readSubjects(root, "teams", policy.teams, reader(readTeam));
    readSubjects(root, "users", policy.users, reader(readUser));
    for (const auto& [name, node] : entriesOf(root, "tiers")) {
        policy.tiers[name] = readTier(name, node, policy);
    }
    policy.routes = root.list("routes", [&, count = std::size_t{0}](const YamlNode& node) mutable {
        if (++count > mostRoutes) {
            node.fail(fmt::format("A policy may have at most {} routes.", mostRoutes));
        }
        return readRoute(node, policy);
    });
    if (const auto queue = root.find("queue")) {
        readQueue(*queue, policy);
    }
    policy.alerts = root.list("alerts", readAlert);
    root.read("journal", policy.journalCalls, parseJournalLength);
    root.read("end_user_header", policy.endUserHeader, parseEndUserHeader);
    return file;
}

Limits readKeyLimits(const std::string& document) {
    return readLimits(YamlNode::parse(document), Policy());
}

std::string findPolicyFault(const Policy& policy) {
    return faultOf([&] { readPolicyTree(writePolicyAsTree(policy)); });
}

std::string findFaultIn(const std::string& document) {
    return faultOf([&] { readPolicy(document); });
}

} // namespace headgate
