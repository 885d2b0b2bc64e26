#pragma once

#include <QString>

class QWidget;

namespace headgate::ui {

/// Says for a few seconds that something was done, at the foot of the window that `source` belongs to.
void showConfirmation(QWidget* source, const QString& message);

/// Confirms a file unless saving it met a problem, and returns that problem.
QString confirmSaved(QWidget* source, const QString& path, const QString& problem);

/// Puts text on the clipboard, and confirms it.
void copyToClipboard(QWidget* source, const QString& content);

} // namespace headgate::ui
