#pragma once

#include "core/monitor/snapshot.h"
#include "core/monitor/workload.h"
#include "ui/tables/row_model.h"

namespace headgate::ui {

QList<Column> modelColumns();

/// In the policy's order.
Rows modelRows(const SnapshotPtr& snapshot, const std::optional<Workload>& workload);

/// How fast the model may go now, and why.
QString paceOf(const SubjectReading& model, const Snapshot& snapshot);

} // namespace headgate::ui
