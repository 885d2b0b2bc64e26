#pragma once

#include <QFileDialog>

#include <functional>

namespace headgate::ui {

/// Asks for a YAML file to open or save, without blocking the window's updates.
void pickYamlFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                  const std::function<void(const QString& path)>& onPicked);

} // namespace headgate::ui
