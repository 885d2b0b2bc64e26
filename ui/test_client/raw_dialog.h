#pragma once

#include <QWidget>

namespace headgate::ui {

/// Shows a request beside its reply, as text.
void showRawCall(QWidget* parent, const QString& request, const QString& reply);

} // namespace headgate::ui
