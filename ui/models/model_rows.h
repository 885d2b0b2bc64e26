#pragma once

#include "core/monitor/pages.h"
#include "core/monitor/status.h"
#include "core/monitor/workload.h"
#include "ui/tables/row_model.h"

namespace headgate::ui {

QList<Column> modelColumns();

/// In the policy's order.
Rows modelRows(const std::shared_ptr<const ModelsResult>& result, const StatusPtr& status,
               const std::optional<Workload>& workload);

/// How fast the model may go now, and why.
QString paceOf(const SubjectReading& model, const Status& status);

} // namespace headgate::ui
