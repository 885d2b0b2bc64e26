#include "ui/models/model_rows.h"

#include "ui/tables/cells.h"

#include <algorithm>

namespace headgate::ui {
namespace {

class ModelText {
    Q_DECLARE_TR_FUNCTIONS(Models)
};

enum class ModelField { Name, Input, Output, Requests, Spent, Failed, Median, P99, State, Workload };

const BucketReading* pacerOf(const SubjectReading& model) {
    const auto found = std::ranges::find_if(model.buckets, &BucketReading::isAdaptive);
    return found == model.buckets.end() ? nullptr : &*found;
}

Cell stateOf(const SubjectReading& model, const Status& status) {
    const BucketReading* pacer = pacerOf(model);
    const double scale = model.adaptation.scale;
    if (status.rules->blockOn(model.subject, status.at) != nullptr) {
        return toned({ModelText::tr("blocked")}, Tone::Over);
    }
    if (model.adaptation.quotaSpentAt) {
        return toned({ModelText::tr("quota spent")}, Tone::Over);
    }
    if (pacer != nullptr && pacer->pausedFor > 0s) {
        return toned({ModelText::tr("paused")}, Tone::Over);
    }
    return toned({Format::percent(scale), scale}, scale < 1 ? Tone::Near : Tone::Plain);
}

Cell cellOf(const SubjectReading& model, ModelField field, const ModelsResult& result, const Status& status,
            const std::optional<Workload>& workload) {
    const std::string& name = model.subject.name;
    const Model* listed = status.rules->policy->models.find(name);
    const auto today = result.today.find(name);
    const Totals totals = today == result.today.end() ? Totals() : today->second;
    const auto latency = result.charts->latencyByModel.find(name);
    const bool hasLatency = latency != result.charts->latencyByModel.end();
    const auto rateCell = [](Money rate) { return Cell{Format::exactMoney(rate), text(rate.decimal())}; };
    const double failed =
        static_cast<double>(totals.failed) / static_cast<double>(std::max<std::int64_t>(totals.requests, 1));
    switch (listed == nullptr ? ModelField::Name : field) {
    case ModelField::Input:
        return rateCell(listed->price.rates.input);
    case ModelField::Output:
        return rateCell(listed->price.rates.output);
    case ModelField::Requests:
        return countCell(totals.requests);
    case ModelField::Spent:
        return moneyCell(totals.spent);
    case ModelField::Failed:
        return totals.requests == 0
                   ? unknownCell()
                   : Cell{Format::percent(failed, 1), failed, failed > 0.02 ? Tone::Near : Tone::Plain};
    case ModelField::Median:
        return hasLatency ? durationCell(latency->second.median) : unknownCell();
    case ModelField::P99:
        return hasLatency ? durationCell(latency->second.p99) : unknownCell();
    case ModelField::State:
        return stateOf(model, status);
    case ModelField::Workload:
        if (const std::optional<Money> cost = workload ? workload->costAt(listed->price) : std::nullopt) {
            return moneyCell(*cost);
        }
        return unknownCell();
    case ModelField::Name:
        break;
    }
    return nameCell(name);
}

} // namespace

QList<Column> modelColumns() {
    return {{ModelText::tr("Model"), "model", 17},
            {ModelText::tr("In, per M"), "input_usd", 9, true},
            {ModelText::tr("Out, per M"), "output_usd", 10, true},
            {ModelText::tr("Calls today"), "requests", 10, true},
            {ModelText::tr("Spent today"), "usd", 11, true},
            {ModelText::tr("Failed"), "failed_share", 8, true},
            {ModelText::tr("p50"), "p50_ms", 8, true},
            {ModelText::tr("p99"), "p99_ms", 8, true},
            {ModelText::tr("Speed"), "scale", 10, true},
            {ModelText::tr("Your workload"), "workload_usd", 13, true}};
}

Rows modelRows(const std::shared_ptr<const ModelsResult>& result, const StatusPtr& status,
               const std::optional<Workload>& workload) {
    const auto modelAt = [result](int row) -> const SubjectReading& {
        return result->models.at(static_cast<std::size_t>(row));
    };
    return {static_cast<int>(result->models.size()),
            [modelAt](int row) -> std::string_view { return modelAt(row).subject.name; },
            [=](int row, int column) {
                return cellOf(modelAt(row), static_cast<ModelField>(column), *result, *status, workload);
            }};
}

QString paceOf(const SubjectReading& model, const Status& status) {
    const Adaptation& adaptation = model.adaptation;
    const BucketReading* pacer = pacerOf(model);
    const QString pushBack = adaptation.pushedBackAt
                                 ? ModelText::tr("its relay answered %1 at %2")
                                       .arg(adaptation.pushedBackWith)
                                       .arg(Format::moment(*adaptation.pushedBackAt, status))
                                 : QString();
    if (adaptation.quotaSpentAt) {
        return ModelText::tr(
            "Its relay says that the account's own quota is spent. Calls fail until that is topped up.");
    }
    if (pacer == nullptr) {
        return pushBack.isEmpty() ? ModelText::tr("At full speed: its relay has not pushed back.")
                                  : ModelText::tr("Back at full speed since %1.").arg(pushBack);
    }
    const QString cause = adaptation.followsHeaders || pushBack.isEmpty()
                              ? ModelText::tr("its relay's headers say that little is left")
                              : pushBack;
    if (pacer->pausedFor > 0s) {
        return ModelText::tr("Paused for %1 more, because %2.")
            .arg(Format::duration(pacer->pausedFor), cause);
    }
    return ModelText::tr("Slowed to %1, because %2.").arg(Format::limit(pacer->limit), cause) +
           (adaptation.answersLate ? ModelText::tr(" It climbs slowly while answers start later than usual.")
                                   : ModelText::tr(" It climbs back by itself."));
}

} // namespace headgate::ui
