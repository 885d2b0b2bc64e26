#include "ui/limits/subject_settings.h"

#include "core/policy/decimal.h"
#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

class Say {
    Q_DECLARE_TR_FUNCTIONS(Settings)
};

std::optional<Money> moneyIfAny(const std::string& typed) {
    return typed.empty() ? std::nullopt : std::optional(Money::parse(typed));
}

} // namespace

void addQueueFields(SettingFields& fields, const Policy& policy) {
    for (std::size_t index = 0; const QString& caption : {Say::tr("Critical calls"), Say::tr("Normal calls"),
                                                          Say::tr("Batch calls")}) {
        fields.add(caption, durationText(policy.queue.at(index)),
                   [index](Policy& edited, const std::string& typed) {
                       edited.queue.at(index) = typed == "0" ? 0s : parseDuration(typed);
                   });
        ++index;
    }
}

void addPlanFields(SettingFields& fields, const Policy& policy, const std::string& plan) {
    const Plan& current = *policy.plans.find(plan);
    fields.addChoice(Say::tr("Highest priority"), stringList(priorityWords.all),
                     priorityWords[current.maxPriority], [plan](Policy& edited, const std::string& chosen) {
                         edited.plans[plan].maxPriority = priorityWords.parse(chosen);
                     });
    fields.add(
        Say::tr("Most for one call, USD"), current.maxCallCost ? current.maxCallCost->decimal() : "",
        [plan](Policy& edited, const std::string& typed) {
            edited.plans[plan].maxCallCost = moneyIfAny(typed);
        },
        Say::tr("no ceiling"));
    fields.add(
        Say::tr("Models"), current.models ? joined(*current.models) : "",
        [plan](Policy& edited, const std::string& typed) {
            std::vector<std::string> models;
            for (const QString& name : text(typed).split(',', Qt::SkipEmptyParts)) {
                models.push_back(name.trimmed().toStdString());
            }
            edited.plans[plan].models = typed.empty() ? std::nullopt : std::optional(models);
        },
        Say::tr("all"));
}

void addPriceFields(SettingFields& fields, const Policy& policy, const std::string& model) {
    const Rates& rates = policy.models.find(model)->price.rates;
    for (const auto& [caption, member] :
         {std::pair(Say::tr("Input"), &Rates::input), {Say::tr("Output"), &Rates::output}}) {
        fields.add(caption, (rates.*member).decimal(),
                   [model, rate = member](Policy& edited, const std::string& typed) {
                       edited.models[model].price.rates.*rate = Money::parse(typed);
                   });
    }
    const std::array<std::pair<QString, QString>, optionalRates.size()> captions{
        {{Say::tr("Cached input"), Say::tr("as input")},
         {Say::tr("Cache write"), Say::tr("as input")},
         {Say::tr("Cache write, 1 hour"), Say::tr("as cache write")},
         {Say::tr("Reasoning"), Say::tr("as output")}}};
    for (std::size_t index = 0; const auto& [caption, otherwise] : captions) {
        const auto rate = optionalRates.at(index++).second;
        fields.add(
            caption, rates.*rate ? (rates.*rate)->decimal() : "",
            [model, rate](Policy& edited, const std::string& typed) {
                edited.models[model].price.rates.*rate = moneyIfAny(typed);
            },
            otherwise);
    }
}

void addAdaptiveFields(SettingFields& fields, const Policy& policy, const std::string& model) {
    const Adaptive& range = policy.models.find(model)->adaptive;
    for (const auto& [caption, member] :
         {std::pair(Say::tr("Slowest, %"), &Adaptive::min), {Say::tr("Fastest, %"), &Adaptive::max}}) {
        fields.add(caption, decimalText(toMillionths(range.*member), 4),
                   [model, end = member](Policy& edited, const std::string& typed) {
                       const std::string percent = text(typed).remove('%').trimmed().toStdString();
                       edited.models[model].adaptive.*end =
                           parseFactor(decimalText(parseDecimal(percent, 4), 6));
                   });
    }
}

} // namespace headgate::ui
