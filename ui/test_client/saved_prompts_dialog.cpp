#include "ui/test_client/saved_prompts_dialog.h"

#include <QSettings>

namespace headgate::ui {
namespace {

constexpr const char* setting = "test-client/saved-prompts";

QVariantMap savedPrompts() {
    return QSettings().value(setting).toMap();
}

} // namespace

SavedPromptsDialog::SavedPromptsDialog(QWidget* parent, QVariantMap current)
    : QDialog(parent), current_(std::move(current)) {
    setWindowTitle(tr("Saved prompts"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(720, 440);
    names_->setAccessibleName(tr("Saved prompts"));
    names_->setFixedWidth(220);
    names_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    preview_->setAccessibleName(tr("The saved prompt"));
    preview_->setReadOnly(true);
    preview_->setTabChangesFocus(true);
    preview_->setPlaceholderText(
        tr("Nothing is saved yet. A prompt is saved on this computer, with its system "
           "prompt and parameters."));
    QPushButton* saveButton = button(tr("Save"));
    QPushButton* close = button(tr("Close"));
    QVBoxLayout* layout = column(this, 22, 12);
    layout->addWidget(new Line("heading", windowTitle()));
    layout->addLayout(row({name_, saveButton}));
    layout->addWidget(problem_);
    layout->addLayout(row({names_, preview_}, 12), 1);
    layout->addLayout(row({delete_, nullptr, close, use_}));

    connect(saveButton, &QPushButton::clicked, this, &SavedPromptsDialog::save);
    connect(name_, &QLineEdit::returnPressed, this, &SavedPromptsDialog::save);
    connect(delete_, &QPushButton::clicked, this, &SavedPromptsDialog::remove);
    connect(use_, &QPushButton::clicked, this, &SavedPromptsDialog::use);
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    connect(names_, &QListWidget::itemActivated, this, &SavedPromptsDialog::use);
    connect(names_, &QListWidget::currentRowChanged, this, &SavedPromptsDialog::showSelected);
    list();
    if (current_["prompt"].toString().isEmpty()) {
        names_->setFocus();
    }
}

void SavedPromptsDialog::list(const QString& selected) {
    const QStringList names = savedPrompts().keys();
    names_->clear();
    names_->addItems(names);
    names_->setCurrentRow(std::max(static_cast<int>(names.indexOf(selected)), 0));
    showSelected();
}

QString SavedPromptsDialog::selectedName() const {
    return names_->currentItem() == nullptr ? QString() : names_->currentItem()->text();
}

void SavedPromptsDialog::showSelected() {
    QVariantMap saved = savedPrompts().value(selectedName()).toMap();
    use_->setEnabled(!saved.isEmpty());
    delete_->setEnabled(!saved.isEmpty());
    QStringList parts{saved.take("prompt").toString()};
    for (const auto& [name, value] : saved.asKeyValueRange()) {
        parts.append(name + ": " + value.toString());
    }
    preview_->setPlainText(parts.join("\n\n"));
}

void SavedPromptsDialog::save() {
    const QString name = name_->text().trimmed();
    QVariantMap all = savedPrompts();
    if (current_["prompt"].toString().isEmpty()) {
        problem_->report(tr("No prompt is typed, so there is nothing to save."));
    } else if (name.isEmpty()) {
        problem_->report(tr("Give it a name."));
    } else if (all.contains(name)) {
        problem_->report(tr("A prompt has that name already; delete it first, or choose another name."));
    } else {
        all[name] = current_;
        QSettings().setValue(setting, all);
        problem_->report({});
        name_->clear();
        list(name);
    }
}

void SavedPromptsDialog::remove() {
    QVariantMap all = savedPrompts();
    all.remove(selectedName());
    QSettings().setValue(setting, all);
    list();
}

void SavedPromptsDialog::use() {
    Q_EMIT chosen(savedPrompts().value(selectedName()).toMap());
    accept();
}

} // namespace headgate::ui
