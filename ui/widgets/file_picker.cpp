#include "ui/widgets/file_picker.h"

#include "core/base/error.h"
#include "core/base/files.h"

#include <QBuffer>
#include <QDropEvent>
#include <QMimeData>
#include <QRegularExpression>

namespace headgate::ui {

void pickFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode, const QStringList& kinds,
              const OnPicked& onPicked, QFileDialog::Options options) {
    auto* dialog = new QFileDialog(parent, title);
    const auto followKind = [dialog](const QString& kind) {
        static const QRegularExpression firstEnding(R"(\*\.(\w+))");
        dialog->setDefaultSuffix(firstEnding.match(kind).captured(1));
    };
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setOptions(options);
    dialog->setNameFilters(kinds);
    dialog->setAcceptMode(mode);
    dialog->setFileMode(mode == QFileDialog::AcceptOpen ? QFileDialog::ExistingFile : QFileDialog::AnyFile);
    followKind(kinds.first());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, followKind);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, onPicked);
    dialog->open();
}

void pickYamlFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                  const OnPicked& onPicked) {
    pickFile(parent, title, mode,
             {QFileDialog::tr("YAML or JSON (*.yaml *.yml *.json)"), QFileDialog::tr("All files (*)")},
             onPicked);
}

QString saveFile(const QString& path, const QByteArray& bytes) {
    try {
        SavedFile(path).commit(bytes);
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

QString savePicture(const QString& path, const QPixmap& picture) {
    QBuffer png;
    picture.save(&png, "PNG");
    return saveFile(path, png.data());
}

QString droppedFile(const QDropEvent& event) {
    const QList<QUrl> urls = event.mimeData()->urls();
    return urls.size() == 1 ? urls.first().toLocalFile() : QString();
}

} // namespace headgate::ui
