#pragma once

#include "ui/tables/row_model.h"

namespace headgate::ui {

/// Writes JSON if the path ends in .json, and otherwise CSV. Returns the reason if it cannot.
QString exportTable(const QString& path, const QList<Column>& columns, const Rows& rows);

} // namespace headgate::ui
