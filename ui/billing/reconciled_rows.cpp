#include "ui/billing/reconciled_rows.h"

#include "ui/tables/cells.h"

namespace headgate::ui {
namespace {

/// In full, since a rounded count would hide a difference.
Cell tokenCell(TokenCount count) {
    return {QLocale().toString(static_cast<qint64>(count)), static_cast<qint64>(count)};
}

Cell reconciledCell(const Reconciliation& result, const ReconciledRow& row, ReconciledField field) {
    using Field = ReconciledField;
    const Tone tone = row.differs ? Tone::Near : Tone::Plain;
    const Money difference = row.billed.value_or(Billed()).usd - row.booked.spent;
    const bool hasTokens = result.hasTokens && row.billed;
    switch (field) {
    case Field::Day:
        return {QLocale().toString(row.day, QObject::tr("ddd d MMM")), row.day.toString(Qt::ISODate)};
    case Field::Model:
        return nameCell(row.model);
    case Field::BilledInput:
        return hasTokens ? tokenCell(row.billed->tokens.input) : unknownCell();
    case Field::Input:
        return tokenCell(row.booked.input);
    case Field::BilledOutput:
        return hasTokens ? tokenCell(row.billed->tokens.output) : unknownCell();
    case Field::Output:
        return tokenCell(row.booked.output);
    case Field::BilledUsd:
        return result.hasMoney && row.billed ? moneyCell(row.billed->usd) : unknownCell();
    case Field::Usd:
        return moneyCell(row.booked.spent);
    case Field::Difference:
        return result.hasMoney ? Cell{row.differs ? Format::moneyChange(difference) : QString(),
                                      text(difference.decimal()), tone}
                               : unknownCell();
    case Field::Cause:
        break;
    }
    return toned({text(row.causesText())}, tone);
}

} // namespace

QList<Column> reconciledColumns() {
    return {{QObject::tr("Day (UTC)"), "day", 10},
            {QObject::tr("Model"), "model", 17},
            {QObject::tr("Input billed"), "billed_input_tokens", 11, true},
            {QObject::tr("Input booked"), "input_tokens", 11, true},
            {QObject::tr("Output billed"), "billed_output_tokens", 11, true},
            {QObject::tr("Output booked"), "output_tokens", 12, true},
            {QObject::tr("Billed"), "billed_usd", 9, true},
            {QObject::tr("Booked"), "usd", 9, true},
            {QObject::tr("Difference"), "difference_usd", 10, true},
            {QObject::tr("Likely cause"), "cause", 24}};
}

Rows reconciledRows(const std::shared_ptr<const Reconciliation>& result, bool onlyWithCauses) {
    struct Listed {
        const ReconciledRow* row;
        std::string id;
    };
    const auto listed = std::make_shared<std::vector<Listed>>();
    for (const ReconciledRow& row : result->rows) {
        if (!onlyWithCauses || !row.causes.empty()) {
            listed->emplace_back(&row, dayName(row.day) + row.model);
        }
    }
    return {static_cast<int>(listed->size()),
            [listed](int row) -> std::string_view { return listed->at(static_cast<std::size_t>(row)).id; },
            [listed, result](int row, int column) {
                return reconciledCell(*result, *listed->at(static_cast<std::size_t>(row)).row,
                                      static_cast<ReconciledField>(column));
            }};
}

} // namespace headgate::ui
