#include "ui/test_client/batch_form.h"

#include "core/client/results_file.h"
#include "ui/widgets/file_picker.h"

namespace headgate::ui {
namespace {

/// A field under its caption, and buttons on its line.
QHBoxLayout* withButtons(QWidget* field, std::initializer_list<QWidget*> buttons) {
    QHBoxLayout* line = row({}, 10);
    line->addLayout(captioned(field), 1);
    for (QWidget* each : buttons) {
        line->addWidget(each, 0, Qt::AlignBottom);
    }
    return line;
}

} // namespace

BatchForm::BatchForm() {
    QPushButton* choose = button(tr("Choose…"));
    QPushButton* elsewhere = button(tr("Elsewhere…"));
    fileFields_->setLayout(withButtons(file_, {choose}));
    QHBoxLayout* repeating = withButtons(prompt_, {});
    repeating->addLayout(captioned(times_));
    promptFields_->setLayout(repeating);
    prompt_->setMaxLength(std::numeric_limits<int>::max());
    for (QLineEdit* number : {times_, concurrency_, rate_}) {
        number->setFixedWidth(120);
    }
    QHBoxLayout* what = row({}, 10);
    what->addWidget(source_, 0, Qt::AlignBottom);
    what->addWidget(fileFields_, 1);
    what->addWidget(promptFields_, 1);
    QHBoxLayout* how = withButtons(results_, {elsewhere, afresh_});
    how->insertLayout(0, captioned(concurrency_));
    how->insertLayout(1, captioned(rate_));
    resends_->setAccessibleName(tr("Send unanswered rows again"));

    QVBoxLayout* layout = column(this, 0, 10);
    layout->addLayout(what);
    layout->addWidget(options_);
    layout->addLayout(how);
    layout->addWidget(resends_);
    resends_->hide();
    noteChange();

    connect(choose, &QPushButton::clicked, this, &BatchForm::chooseFile);
    connect(afresh_, &QPushButton::clicked, this, &BatchForm::startAfresh);
    connect(elsewhere, &QPushButton::clicked, this, [this] {
        pickFile(
            this, tr("Results to write or to resume"), QFileDialog::AcceptSave, {tr("JSONL (*.jsonl)")},
            [this](const QString& path) { results_->setText(path); }, QFileDialog::DontConfirmOverwrite);
    });
    connect(options_, &CallOptions::changed, this, &BatchForm::noteChange);
    connect(source_, &Segments::chosen, results_, &QLineEdit::clear);
    connect(source_, &Segments::chosen, this, &BatchForm::noteChange);
    connect(resends_, &QCheckBox::toggled, this, &BatchForm::noteChange);
    for (const QLineEdit* field : {file_, prompt_, times_, concurrency_, rate_, results_}) {
        connect(field, &QLineEdit::textChanged, this, &BatchForm::noteChange);
    }
}

void BatchForm::noteChange() {
    fileFields_->setVisible(!repeats());
    promptFields_->setVisible(repeats());
    const bool isKnown = repeats() || !typedIn(file_).empty();
    afresh_->setEnabled(isKnown);
    results_->setPlaceholderText(isKnown ? resultsPath() : tr("beside the file of prompts"));
    Q_EMIT changed();
}

QString BatchForm::resultsPath() const {
    const QString typed = results_->text().trimmed();
    return !typed.isEmpty()
               ? typed
               : resultsPathFor(repeats() ? QDir::home().filePath("prompt") : file_->text().trimmed());
}

void BatchForm::chooseFile() {
    pickFile(this, tr("A file of prompts"), QFileDialog::AcceptOpen,
             {tr("Prompts (*.csv *.tsv *.jsonl *.ndjson *.txt)"), tr("All files (*)")},
             [this](const QString& path) {
                 source_->setCurrent(0);
                 results_->clear();
                 file_->setText(path);
                 noteChange();
             });
}

void BatchForm::startAfresh() {
    results_->setText(unusedResultsPath(resultsPath()));
}

void BatchForm::offerResending(std::int64_t unanswered) {
    resends_->setText(
        tr("Send the unanswered rows again (%L1), although they may have been billed").arg(unanswered));
    resends_->setVisible(unanswered > 0);
    if (unanswered == 0) {
        resends_->setChecked(false);
    }
}

std::optional<BatchOrder> BatchForm::order() const {
    if (typedIn(repeats() ? prompt_ : file_).empty()) {
        return std::nullopt;
    }
    BatchOrder order{.defaults = options_->prompt(),
                     .resultsPath = resultsPath(),
                     .resendsUnanswered = resends_->isChecked()};
    if (repeats()) {
        order.prompt = typedIn(prompt_);
        readField(order.times, times_, parseTimes);
    } else {
        order.file = file_->text().trimmed();
    }
    return order;
}

BatchPace BatchForm::pace() const {
    BatchPace pace;
    readField(pace.concurrency, concurrency_, parseConcurrency);
    readField(pace.perMinute, rate_, parseRate);
    return pace;
}

} // namespace headgate::ui
