#include "ui/widgets/file_picker.h"

namespace headgate::ui {

void pickYamlFile(QWidget* parent, const QString& title, QFileDialog::AcceptMode mode,
                  const std::function<void(const QString&)>& onPicked) {
    auto* dialog = new QFileDialog(parent, title, {},
                                   QFileDialog::tr("YAML or JSON (*.yaml *.yml *.json);;All files (*)"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(mode);
    if (mode == QFileDialog::AcceptSave) {
        dialog->setDefaultSuffix("yaml");
    } else {
        dialog->setFileMode(QFileDialog::ExistingFile);
    }
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, onPicked);
    dialog->open();
}

} // namespace headgate::ui
