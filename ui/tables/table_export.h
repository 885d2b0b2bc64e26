#pragma once

#include "ui/tables/row_model.h"
#include "ui/widgets/file_picker.h"

namespace headgate::ui {

void pickExportFile(QWidget* parent, const QString& title, const OnPicked& onPicked);

/// Writes JSON if the path ends in .json, and otherwise CSV. Returns the reason if it cannot.
QString exportTable(const QString& path, const QList<Column>& columns, const Rows& rows);

} // namespace headgate::ui
