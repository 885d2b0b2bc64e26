#pragma once

#include "core/monitor/call_list.h"
#include "core/monitor/status.h"
#include "ui/tables/row_model.h"

namespace headgate::ui {

/// One for each value of CallOrder::By, in that order.
QList<Column> callColumns();

Rows callRows(const std::shared_ptr<const CallList>& list, const StatusPtr& status);

} // namespace headgate::ui
