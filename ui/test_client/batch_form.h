#pragma once

#include "core/client/batch_run.h"
#include "ui/test_client/call_options.h"
#include "ui/widgets/segments.h"

#include <QCheckBox>

namespace headgate::ui {

/// What a batch sends, how fast, and where its results go.
class BatchForm : public QWidget {
    Q_OBJECT

public:
    BatchForm();

    CallOptions& options() const { return *options_; }

    /// Nothing until there is something to send. Both throw BadInput, which names the field.
    std::optional<BatchOrder> order() const;
    BatchPace pace() const;

    void chooseFile();

    /// Turns to a results file that does not exist yet.
    void startAfresh();

    void offerResending(std::int64_t unanswered);

Q_SIGNALS:
    void changed();

private:
    bool repeats() const { return source_->current() == 1; }
    QString resultsPath() const;
    void noteChange();

    CallOptions* options_ = new CallOptions(CallOptions::Use::Batch);
    Segments* source_ = new Segments({tr("A file"), tr("One prompt")});
    QWidget* fileFields_ = new QWidget;
    QWidget* promptFields_ = new QWidget;
    QLineEdit* file_ = lineEdit(tr("File of prompts"), tr("CSV, JSONL or text"));
    QLineEdit* prompt_ = lineEdit(tr("Prompt to repeat"));
    QLineEdit* times_ = lineEdit(tr("Times"), QStringLiteral("1"));
    QLineEdit* concurrency_ = lineEdit(tr("Calls at once"), QString::number(BatchPace().concurrency));
    QLineEdit* rate_ = lineEdit(tr("Calls a minute"), tr("as limits allow"));
    QLineEdit* results_ = lineEdit(tr("Results file"));
    QPushButton* afresh_ = destructive(button(tr("Start afresh")));
    QCheckBox* resends_ = new QCheckBox;
};

} // namespace headgate::ui
