#include "ui/test_client/batch_table.h"

#include "ui/tables/cells.h"
#include "ui/test_client/raw_dialog.h"

namespace headgate::ui {
namespace {

enum class BatchField { Id, Prompt, Status, Model, Reply, Cost, Time };

constexpr qsizetype longestExcerpt = 300;

Cell excerptCell(const std::string& whole) {
    const QString all = text(whole);
    return {all.left(longestExcerpt).simplified(), all};
}

Cell statusCell(RowStatus status) {
    const std::array<QString, 3> words{BatchTable::tr("answered"), BatchTable::tr("failed"),
                                       BatchTable::tr("unanswered")};
    constexpr std::array tones{Tone::Good, Tone::Over, Tone::Near};
    const auto index = static_cast<std::size_t>(status);
    return {words.at(index), text(rowStatusWords[status]), tones.at(index)};
}

const std::string& replyOf(const RowResult& result) {
    return result.error.empty() ? result.text : result.error;
}

Cell cellOf(const PromptRow& row, const RowResultPtr& result, BatchField field) {
    if (field == BatchField::Id) {
        return nameCell(row.id);
    }
    if (field == BatchField::Prompt) {
        return excerptCell(row.prompt());
    }
    if (!result) {
        return unknownCell();
    }
    switch (field) {
    case BatchField::Status:
        return statusCell(result->status);
    case BatchField::Model:
        return nameCell(result->model);
    case BatchField::Reply:
        return excerptCell(replyOf(*result));
    case BatchField::Cost:
        return result->cost ? moneyCell(*result->cost) : unknownCell();
    default:
        return result->took ? durationCell(*result->took) : unknownCell();
    }
}

} // namespace

BatchTable::BatchTable()
    : DataTable("batch", tr("Batch results"),
                {{tr("Row"), "id", 7},
                 {tr("Prompt"), "prompt", 20},
                 {tr("Status"), "status", 15},
                 {tr("Model"), "model", 17},
                 {tr("Reply"), "reply", 22},
                 {tr("Cost"), "usd", 15, true},
                 {tr("Time"), "ms", 11, true}}) {
    setTextElideMode(Qt::ElideRight); // Prompts and replies are read from their beginnings.
    setEmptyText(
        tr("Choose a file of prompts, or repeat one prompt. Its cost is estimated before anything is sent."));
    connect(this, &QTableView::activated, this, [this](const QModelIndex& index) {
        const auto row = static_cast<std::size_t>(index.row());
        const RowResultPtr& result = (*results_)[row];
        showRawCall(this, plan_->prompts.rows[row].body, result ? text(replyOf(*result)) : QString());
    });
}

void BatchTable::present(const BatchPlanPtr& plan, const BatchResults& results) {
    plan_ = plan;
    results_ = std::make_shared<const BatchResults>(results);
    rowModel().setRows(
        {static_cast<int>(results.size()),
         [plan](int row) -> std::string_view { return plan->prompts.rows[static_cast<std::size_t>(row)].id; },
         [plan, all = results_](int row, int column) {
             const auto index = static_cast<std::size_t>(row);
             return cellOf(plan->prompts.rows[index], (*all)[index], static_cast<BatchField>(column));
         }});
}

} // namespace headgate::ui
