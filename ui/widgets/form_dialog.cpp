#include "ui/widgets/form_dialog.h"

#include "core/base/error.h"

#include "ui/widgets/confirmation.h"
#include <QFormLayout>

namespace headgate::ui {

FormDialog::FormDialog(QWidget* parent, const QString& title, const QString& note,
                       const QString& submitCaption)
    : QDialog(parent), form_(new QFormLayout), submit_(button(submitCaption, "primary")) {
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    QLabel* about = paragraph("dim", note);
    about->setFixedWidth(440);
    submit_->setDefault(true);
    form_->setSpacing(10);
    QVBoxLayout* layout = column(this, 22, 14);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    layout->addWidget(paragraph("heading", title));
    layout->addWidget(about);
    layout->addLayout(form_);
    layout->addWidget(problem_);
    layout->addLayout(row({nullptr, cancel_, submit_}));
    connect(cancel_, &QPushButton::clicked, this, &QDialog::reject);
}

void FormDialog::addRow(QWidget* field) {
    form_->addRow(new Line(field->accessibleName().isEmpty() ? "" : "field", field->accessibleName()), field);
    if (form_->rowCount() == 1) {
        field->setFocus();
    }
}

void FormDialog::ask(std::function<void()> onSubmit) {
    connect(submit_, &QPushButton::clicked, this, [this, onSubmit = std::move(onSubmit)] {
        try {
            submit_->setEnabled(false);
            onSubmit();
        } catch (const BadInput& error) {
            failure()(error.what());
        }
    });
    open();
}

std::function<void()> FormDialog::success(const QString& confirmation) {
    return [this, confirmation] {
        if (!confirmation.isEmpty()) {
            showConfirmation(this, confirmation);
        }
        accept();
    };
}

std::function<void(const QString&)> FormDialog::failure() {
    return [this](const QString& reason) {
        problem_->report(reason);
        submit_->setEnabled(true);
    };
}

} // namespace headgate::ui
