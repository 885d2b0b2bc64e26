#include "ui/limits/setting_fields.h"

#include <QGridLayout>

namespace headgate::ui {
namespace {

constexpr int fieldsPerRow = 3;

} // namespace

SettingFields::SettingFields(PolicyDraft& draft) : draft_(draft), grid_(new QGridLayout) {
    grid_->setSpacing(10);
    for (int index = 0; index < fieldsPerRow; ++index) {
        grid_->setColumnStretch(index, 1);
    }
    QVBoxLayout* layout = column(this, 0, 8);
    layout->addLayout(grid_);
    layout->addWidget(problem_);
}

void SettingFields::place(QWidget* field) {
    grid_->addLayout(captioned(field), count_ / fieldsPerRow, count_ % fieldsPerRow);
    ++count_;
}

QLineEdit* SettingFields::add(const QString& caption, const QString& value, Store store,
                              const QString& placeholder) {
    QLineEdit* field = lineEdit(caption, placeholder);
    field->setText(value);
    field->setCursorPosition(0);
    place(field);
    connect(field, &QLineEdit::textChanged, this,
            [this, field, store = std::move(store)](const QString& typed) { take(field, typed, store); });
    return field;
}

void SettingFields::addChoice(const QString& caption, const QStringList& choices, qsizetype current,
                              std::function<void(Policy&, int)> store) {
    QComboBox* field = comboBox(caption, choices);
    field->setCurrentIndex(static_cast<int>(current));
    place(field);
    connect(field, &QComboBox::currentIndexChanged, this, [this, store = std::move(store)](int chosen) {
        draft_.edit([&](Policy& policy) { store(policy, chosen); });
    });
}

void SettingFields::take(QWidget* field, const QString& typed, const Store& store) {
    problems_.remove(field);
    draft_.edit([&](Policy& policy) {
        try {
            store(policy, typed.trimmed());
        } catch (const BadInput& error) {
            problems_[field] = field->accessibleName() + ": " + error.what();
        }
    });
    problem_->report(problems_.isEmpty() ? QString() : problems_.first());
    draft_.setProblem(this, problem_->text());
}

} // namespace headgate::ui
