#pragma once

#include <QFileDialog>

#include <functional>

namespace headgate::ui {

using OnPicked = std::function<void(const QString& path)>;

/// Asks for a file to open or save, without blocking the window's updates. A name that is typed without an
/// ending gets that of the chosen kind, such as "CSV (*.csv)".
void pickFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode, const QStringList& kinds,
              const OnPicked& onPicked, QFileDialog::Options options = {});
void pickYamlFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                  const OnPicked& onPicked);

/// Replaces the file whole or not at all. Returns the reason if it cannot.
QString saveFile(const QString& path, const QByteArray& bytes);
QString savePicture(const QString& path, const QPixmap& picture);

/// Empty unless a local file is what is dragged.
QString droppedFile(const QDropEvent& event);

} // namespace headgate::ui
