#include "ui/test_client/raw_dialog.h"

#include "ui/widgets/parts.h"

#include <QDialog>
#include <QFontDatabase>
#include <QPlainTextEdit>

namespace headgate::ui {

void showRawCall(QWidget* parent, const QString& request, const QString& reply) {
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle(QDialog::tr("The request and its reply"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->resize(1040, 580);
    QHBoxLayout* sides = row({}, 12);
    for (const auto& [name, content] :
         {std::pair(QDialog::tr("Raw request"), request), std::pair(QDialog::tr("Raw reply"), reply)}) {
        auto* side = new QPlainTextEdit(content);
        side->setAccessibleName(name);
        side->setPlaceholderText(QDialog::tr("There is none."));
        side->setReadOnly(true);
        side->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
        side->setTabChangesFocus(true);
        side->setWordWrapMode(QTextOption::WrapAnywhere);
        side->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
        sides->addLayout(captioned(side));
    }
    QPushButton* close = button(QDialog::tr("Close"));
    QVBoxLayout* layout = column(dialog, 18, 12);
    layout->addLayout(sides, 1);
    layout->addLayout(row({nullptr, close}));
    QObject::connect(close, &QPushButton::clicked, dialog, &QDialog::accept);
    dialog->open();
}

} // namespace headgate::ui
