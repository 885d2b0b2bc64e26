#include "core/base/yaml_node.h"
#include "core/base/yaml_tree.h"
#include "core/policy/calendar.h"
#include "core/policy/policy_file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace headgate {
namespace {

/// Takes the values of a document in order. The styles are hints for text.
class Output {
public:
    virtual ~Output() = default;

    virtual void begin(YamlValue::Kind kind, YAML::EMITTER_MANIP style) = 0;
    virtual void end(YamlValue::Kind kind) = 0;
    virtual void text(const std::string& value, YAML::EMITTER_MANIP style) = 0;
    /// A number or a flag.
    virtual void literal(const std::string& value) = 0;
};

class TextOutput final : public Output {
public:
    enum class Syntax { Yaml, Json };

    explicit TextOutput(Syntax syntax = Syntax::Yaml) : isJson_(syntax == Syntax::Json) {
        if (isJson_) {
            emitter_.SetOutputCharset(YAML::EscapeAsJson);
        }
    }

    void begin(YamlValue::Kind kind, YAML::EMITTER_MANIP style) override {
        emitter_ << (isJson_ ? YAML::Flow : style)
                 << (kind == YamlValue::Kind::List ? YAML::BeginSeq : YAML::BeginMap);
    }
    void end(YamlValue::Kind kind) override {
        emitter_ << (kind == YamlValue::Kind::List ? YAML::EndSeq : YAML::EndMap);
    }
    void literal(const std::string& value) override { emitter_ << value; }

    // Left to itself, the emitter writes some text bare that its own parser then reads differently.
    void text(const std::string& value, YAML::EMITTER_MANIP style) override {
        const bool plain = std::ranges::all_of(value, [](unsigned char c) {
            return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-' || c == '/';
        });
        const bool mayBeBare = plain && !isJson_ && !value.starts_with('-') && !value.starts_with('.');
        emitter_ << (mayBeBare ? style : YAML::DoubleQuoted) << value;
    }

    std::string document() const { return {emitter_.c_str(), emitter_.size()}; }

private:
    YAML::Emitter emitter_;
    bool isJson_;
};

/// Makes what the parser would make of the text, in a small part of the time.
class TreeOutput final : public Output {
public:
    void begin(YamlValue::Kind kind, YAML::EMITTER_MANIP /*style*/) override { tree.add(kind); }
    void end(YamlValue::Kind /*kind*/) override { tree.close(); }
    void text(const std::string& value, YAML::EMITTER_MANIP /*style*/) override { literal(value); }
    void literal(const std::string& value) override { tree.add(YamlValue::Kind::Text).text = value; }

    YamlTreeBuilder tree;
};

/// Writes one mapping; it ends when this goes out of scope.
class Fields {
public:
    explicit Fields(Output& out, YAML::EMITTER_MANIP style = YAML::Block) : out_(out) {
        out_.begin(YamlValue::Kind::Fields, style);
    }
    ~Fields() { out_.end(YamlValue::Kind::Fields); }
    Fields(const Fields&) = delete;
    Fields& operator=(const Fields&) = delete;

    /// The caller writes the value.
    Output& open(const std::string& field) {
        text(field);
        return out_;
    }

    void add(const std::string& field, const std::string& value) {
        open(field);
        text(value);
    }

    void add(const std::string& field, const std::vector<std::string>& values) {
        open(field).begin(YamlValue::Kind::List, YAML::Flow);
        for (const std::string& value : values) {
            text(value);
        }
        out_.end(YamlValue::Kind::List);
    }

    void add(const std::string& field, Money value) { add(field, value.decimal()); }
    void add(const std::string& field, const Quantity& value) {
        value.unit == Unit::Usd ? add(field, value.money()) : add(field, value.count);
    }
    void add(const std::string& field, const Pattern& value) {
        open(field).text(value.source(), YAML::DoubleQuoted);
    }
    void add(const std::string& field, Duration value) { add(field, durationText(value)); }

    template <typename Number>
        requires std::is_arithmetic_v<Number>
    void add(const std::string& field, Number value) {
        open(field).literal(fmt::format("{}", value));
    }

    template <typename Value>
    void add(const std::string& field, const std::optional<Value>& value) {
        if (value) {
            add(field, *value);
        }
    }

    template <typename Value>
    void addUnless(const std::string& field, const Value& value, const Value& usual = {}) {
        if (value != usual) {
            add(field, value);
        }
    }

    template <typename Item, typename Writer>
    void addList(const std::string& field, const std::vector<Item>& items, Writer write) {
        if (!items.empty()) {
            open(field).begin(YamlValue::Kind::List, YAML::Block);
            for (const Item& item : items) {
                write(out_, item);
            }
            out_.end(YamlValue::Kind::List);
        }
    }

    template <typename Value, typename Writer>
    void addNamed(const std::string& field, const Named<Value>& named, Writer write) {
        if (!named.empty()) {
            Fields entries(open(field));
            for (const auto& [name, value] : named) {
                write(entries.open(name), value);
            }
        }
    }

private:
    void text(const std::string& value) { out_.text(value, YAML::Auto); }

    Output& out_;
};

void writeScheduleEntry(Output& out, const ScheduleEntry& entry) {
    Fields fields(out, YAML::Flow);
    fields.addUnless("days", entry.dayWords());
    fields.add("from", clockText(entry.from));
    fields.add("to", clockText(entry.to));
    fields.add("amount", entry.amount);
}

void writeLimit(Output& out, const Limit& limit) {
    Fields fields(out, limit.schedule.empty() ? YAML::Flow : YAML::Block);
    fields.add(unitWords[limit.unit()], limit.amount);
    if (limit.unit() != Unit::Concurrent) {
        fields.add("per", limit.per.text());
    }
    fields.addUnless("algorithm", algorithmWords[limit.algorithm], algorithmWords[limit.defaultAlgorithm()]);
    fields.add("burst", limit.burst);
    fields.addUnless("model", limit.model);
    fields.addUnless("mode", modeWords[limit.mode], modeWords[Mode::Enforce]);
    fields.addUnless("count_cached", limit.countCached, true);
    fields.addUnless("hold", holdWords[limit.hold], holdWords[HoldBasis::WorstCase]);
    fields.addUnless("pace", limit.pace);
    fields.addList("schedule", limit.schedule, writeScheduleEntry);
}

void addRates(Fields& fields, const Rates& rates) {
    fields.add("input", rates.input);
    fields.add("output", rates.output);
    for (const auto& [field, rate] : optionalRates) {
        fields.add(std::string(field), rates.*rate);
    }
}

void addTariff(Fields& fields, const Tariff& tariff) {
    addRates(fields, tariff.rates);
    if (tariff.above) {
        Fields above(fields.open("above"), YAML::Flow);
        above.add("input_tokens", tariff.above->inputTokens);
        addRates(above, tariff.above->rates);
    }
}

void writeVariants(Output& out, const Price& price) {
    Fields variants(out, price.multiples.size() == price.variants.size() ? YAML::Flow : YAML::Block);
    for (const auto& [name, tariff] : price.variants) {
        const auto factor = price.multiples.find(name);
        const bool isMultiple = factor != price.multiples.end();
        Fields fields(variants.open(name), tariff.above && !isMultiple ? YAML::Block : YAML::Flow);
        if (isMultiple) {
            fields.add("times", factor->second);
        } else {
            addTariff(fields, tariff);
        }
    }
}

void writePrice(Output& out, const Price& price) {
    Fields fields(out,
                  price.above || !price.variants.empty() || !price.fees.empty() ? YAML::Block : YAML::Flow);
    addTariff(fields, price);
    if (!price.variants.empty()) {
        writeVariants(fields.open("variants"), price);
    }
    if (!price.fees.empty()) {
        Fields fees(fields.open("fees"), YAML::Flow);
        for (const auto& [tool, fee] : price.fees) {
            fees.add(tool, fee);
        }
    }
    fields.addUnless("per_call", price.perCall);
    fields.addUnless("stated", price.stated);
}

void writeModel(Output& out, const Model& model) {
    const Model usual;
    Fields fields(out);
    fields.addUnless("formerly", model.formerly);
    writePrice(fields.open("price"), model.price);
    fields.addUnless("aliases", model.aliases);
    fields.addUnless("relay", model.relay, usual.relay);
    fields.addUnless("upstream_name", model.upstreamName);
    if (model.capField) {
        fields.add("cap_field", capFieldWords[*model.capField]);
    }
    fields.addUnless("ask_for_usage", model.askForUsage, usual.askForUsage);
    fields.add("max_input", model.maxInput);
    fields.add("max_output", model.maxOutput);
    fields.add("attachment_tokens", model.attachmentTokens);
    fields.addList("limits", model.limits, writeLimit);
    if (model.adaptive != usual.adaptive) {
        Fields adaptive(fields.open("adaptive"), YAML::Flow);
        adaptive.add("min", model.adaptive.min);
        adaptive.add("max", model.adaptive.max);
    }
}

void writePlan(Output& out, const Plan& plan) {
    Fields fields(out, plan == Plan() ? YAML::Flow : YAML::Block);
    fields.addUnless("formerly", plan.formerly);
    fields.add("models", plan.models);
    fields.add("max_call_usd", plan.maxCallCost);
    fields.addUnless("max_priority", priorityWords[plan.maxPriority], priorityWords[Priority::Normal]);
    fields.addList("limits", plan.limits, writeLimit);
    fields.addList("shared_limits", plan.sharedLimits, writeLimit);
}

void writeTeam(Output& out, const Team& team) {
    Fields fields(out, team.limits.empty() ? YAML::Flow : YAML::Block);
    fields.addUnless("formerly", team.formerly);
    fields.addList("limits", team.limits, writeLimit);
}

void writeUser(Output& out, const User& user) {
    Fields fields(out, user.limits.empty() ? YAML::Flow : YAML::Block);
    fields.addUnless("formerly", user.formerly);
    fields.addUnless("plan", user.plan);
    fields.addUnless("team", user.team);
    fields.add("services", user.services);
    fields.addList("limits", user.limits, writeLimit);
}

void writeRoute(Output& out, const Route& route) {
    Fields fields(out, YAML::Flow);
    if (route != Route{.tier = route.tier}) {
        Fields when(fields.open("when"), YAML::Flow);
        when.addUnless("priority", priorityWords.of(route.priorities));
        when.addUnless("plan", route.plans);
        when.addUnless("has", featureWords.of(route.has));
        when.add("matches", route.matches);
        when.add("input_tokens_over", route.inputTokensOver);
        when.add("budget_used_over", route.budgetUsedOver);
    }
    fields.add("tier", route.tier);
}

void writeAlert(Output& out, const Alert& alert) {
    Fields fields(out, YAML::Flow);
    fields.add("when", alertWords[alert.when]);
    if (alert.when == AlertKind::BudgetRunsOutWithin) {
        fields.add("value", alert.within);
    } else {
        fields.add("value", alert.share);
    }
    fields.addUnless("for", alert.lasting);
}

void writeRoot(Output& out, const Policy& policy, std::optional<PolicyVersion> baseVersion) {
    Fields fields(out);
    fields.add("base_version", baseVersion);
    fields.add("timezone", policy.timezone);
    fields.addList("limits", policy.limits, writeLimit);
    fields.addNamed("models", policy.models, writeModel);
    fields.addUnless("default_plan", policy.defaultPlan);
    fields.addNamed("plans", policy.plans, writePlan);
    fields.addNamed("teams", policy.teams, writeTeam);
    fields.addNamed("users", policy.users, writeUser);
    if (!policy.tiers.empty()) {
        Fields tiers(fields.open("tiers"));
        for (const auto& [name, models] : policy.tiers) {
            tiers.add(name, models);
        }
    }
    fields.addList("routes", policy.routes, writeRoute);
    if (policy.queue != Policy().queue || policy.queueForHolds) {
        Fields queue(fields.open("queue"), YAML::Flow);
        for (const std::string_view priority : priorityWords.all) {
            queue.add(std::string(priority),
                      policy.queue.at(static_cast<std::size_t>(priorityWords.parse(priority))));
        }
        queue.add("holds", policy.queueForHolds);
    }
    fields.addList("alerts", policy.alerts, writeAlert);
    fields.addUnless("journal", policy.journalCalls, Policy().journalCalls);
    fields.addUnless("end_user_header", policy.endUserHeader);
}

std::string written(TextOutput& out, const Policy& policy, std::optional<PolicyVersion> baseVersion) {
    writeRoot(out, policy, baseVersion);
    return out.document() + "\n";
}

} // namespace

std::string writePolicy(const Policy& policy, std::optional<PolicyVersion> baseVersion) {
    TextOutput out;
    return written(out, policy, baseVersion);
}

std::string writeModels(const Named<Model>& models) {
    TextOutput out;
    Fields(out).addNamed("models", models, writeModel);
    return out.document();
}

std::string writeKeyLimits(const Limits& limits) {
    TextOutput out;
    Fields(out).addList("limits", limits, writeLimit);
    return limits.empty() ? "" : out.document();
}

std::string writePolicyAsJson(const Policy& policy, std::optional<PolicyVersion> baseVersion) {
    TextOutput out(TextOutput::Syntax::Json);
    return written(out, policy, baseVersion);
}

YamlNode writePolicyAsTree(const Policy& policy) {
    TreeOutput out;
    writeRoot(out, policy, {});
    return YamlNode::of(std::move(out.tree));
}

} // namespace headgate
