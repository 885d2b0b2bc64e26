#pragma once

#include "core/billing/reconciliation.h"
#include "ui/tables/row_model.h"

namespace headgate::ui {

enum class ReconciledField {
    Day,
    Model,
    BilledInput,
    Input,
    BilledOutput,
    Output,
    BilledUsd,
    Usd,
    Difference,
    Cause
};

/// One for each field, in that order.
QList<Column> reconciledColumns();

Rows reconciledRows(const std::shared_ptr<const Reconciliation>& result, bool onlyWithCauses);

} // namespace headgate::ui
