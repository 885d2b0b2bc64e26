#include "ui/billing/statement_dialog.h"

#include "core/base/csv.h"
#include "core/session/jobs.h"
#include "ui/widgets/file_picker.h"
#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"

#include <QPaintEvent>
#include <QPainter>

namespace headgate::ui {
namespace {

QByteArray statementCsv(const Statement& statement) {
    const QStringList fields = statement.fields();
    QByteArray lines = fields.join(',').toUtf8() + "\r\n";
    statement.forEachRow([&](const ReportRow& row) {
        QList<QJsonValue> cells;
        for (const QString& field : fields) {
            cells.append(toJsonValue(valueIn(row, field.toStdString())));
        }
        lines += csvLine(cells).toUtf8();
    });
    return csvFile(lines);
}

} // namespace

/// The pages under each other. Only those in view are painted.
class StatementDialog::Preview : public QWidget {
public:
    Preview() { setFixedSize(pageWidth, 0); }

    void setDrawn(std::shared_ptr<const Drawn> drawn) {
        drawn_ = std::move(drawn);
        setFixedHeight(drawn_ ? drawn_->pages.count() * pageStep - pageGap : 0);
        update();
    }

protected:
    void paintEvent(QPaintEvent* event) override {
        const double scale = static_cast<double>(pageWidth) / StatementPages::size.width();
        for (int page = event->rect().top() / pageStep; drawn_ && page <= event->rect().bottom() / pageStep;
             ++page) {
            QPainter painter(this);
            painter.translate(0, page * pageStep);
            painter.fillRect(0, 0, pageWidth, pageStep - pageGap, Qt::white);
            painter.setRenderHint(QPainter::Antialiasing);
            painter.scale(scale, scale);
            drawn_->pages.paint(painter, page);
        }
    }

private:
    static constexpr int pageWidth = 760;
    static constexpr int pageGap = 12;
    static constexpr int pageStep =
        pageWidth * StatementPages::size.height() / StatementPages::size.width() + pageGap;

    std::shared_ptr<const Drawn> drawn_;
};

StatementDialog::StatementDialog(QWidget* parent, Session& session, QDate from, QDate to)
    : QDialog(parent), session_(session), preview_(new Preview) {
    setWindowTitle(tr("Statement"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* paper = new QScrollArea;
    paper->setAccessibleName(tr("Preview"));
    paper->setWidget(preview_);
    paper->setFixedWidth(preview_->width() + 14);
    QHBoxLayout* layout = row({}, 22);
    layout->setContentsMargins(22, 22, 16, 22);
    layout->addLayout(settings(), 1);
    layout->addWidget(paper);
    setLayout(layout);
    resize(1100, parent->window()->height() - 70);

    const QDate today = wallClock(session.status()->at, *session.status()).date();
    const QDate thisMonth = today.addDays(1 - today.day());
    for (QDate month = thisMonth; month.addMonths(1).daysTo(today) < totalDaysKept;
         month = month.addMonths(-1)) {
        months_->addItem(QLocale().standaloneMonthName(month.month()) + ' ' + QString::number(month.year()),
                         month);
    }
    months_->setPlaceholderText(tr("Other days"));

    connect(months_, &QComboBox::activated, this, [this] {
        const QDate first = months_->currentData().toDate();
        setPeriod(first, first.addMonths(1).addDays(-1));
    });
    for (const QLineEdit* field : {from_, to_, only_}) {
        connect(field, &QLineEdit::editingFinished, this, &StatementDialog::drawUp);
    }
    connect(by_, &Segments::chosen, this, [this] {
        only_->clear();
        drawUp();
    });
    connect(savePdf_, &QPushButton::clicked, this,
            [this] { save(tr("PDF (*.pdf)"), [](const Drawn& drawn) { return drawn.pages.pdf(); }); });
    connect(saveCsv_, &QPushButton::clicked, this, [this] {
        save(tr("CSV (*.csv)"), [](const Drawn& drawn) { return statementCsv(drawn.statement); });
    });
    connect(&session, &Session::opened, this, &QDialog::reject);
    setPeriod(from.isValid() ? from : thisMonth.addMonths(-1), to.isValid() ? to : thisMonth.addDays(-1));
}

QLayout* StatementDialog::settings() {
    QPushButton* close = button(tr("Close"));
    connect(close, &QPushButton::clicked, this, &QDialog::reject);
    QHBoxLayout* days = row({});
    days->addLayout(captioned(from_));
    days->addLayout(captioned(to_));
    auto* layout = new QVBoxLayout;
    layout->setSpacing(12);
    layout->addWidget(paragraph("heading", windowTitle()));
    layout->addLayout(captioned(months_));
    layout->addLayout(days);
    layout->addWidget(by_);
    layout->addLayout(captioned(only_));
    layout->addSpacing(8);
    for (QWidget* part : std::initializer_list<QWidget*>{total_, state_, problem_}) {
        layout->addWidget(part);
    }
    layout->addStretch(1);
    for (QPushButton* action : {savePdf_, saveCsv_, close}) {
        layout->addWidget(action);
    }
    return layout;
}

void StatementDialog::setPeriod(QDate from, QDate to) {
    from_->setText(from.toString(Qt::ISODate));
    to_->setText(to.toString(Qt::ISODate));
    drawUp();
}

StatementQuery StatementDialog::typedQuery() const {
    const auto dayIn = [](const QLineEdit* field) {
        const QDate day = QDate::fromString(field->text().trimmed(), "yyyy-M-d");
        if (!day.isValid()) {
            throw BadInput("'{}' is not a date; write it as YYYY-MM-DD.", typedIn(field));
        }
        return day;
    };
    return {dayIn(from_), dayIn(to_), by_->current() == 1 ? ChargedTo::Customer : ChargedTo::Team,
            typedIn(only_)};
}

void StatementDialog::drawUp() {
    const auto fail = [this](const QString& reason) {
        asked_.reset();
        present({}, {});
        problem_->report(reason);
    };
    StatementQuery query;
    try {
        query = typedQuery();
    } catch (const BadInput& error) {
        return fail(error.what());
    }
    if (std::exchange(asked_, query) == query) {
        return;
    }
    const bool isMonth = query.to == query.from.addMonths(1).addDays(-1);
    months_->setCurrentIndex(isMonth ? months_->findData(query.from) : -1);
    present({}, tr("Reading the ledger…"));
    const Job<std::shared_ptr<const Drawn>> draw = [query](Backend& backend) {
        Statement statement = job::drawUpStatement(query)(backend);
        StatementPages pages(StatementSheet::of(statement));
        return std::make_shared<const Drawn>(std::move(statement), std::move(pages));
    };
    session_.start(
        draw, this,
        [this, query](const std::shared_ptr<const Drawn>& drawn) {
            const std::int64_t parties = std::ssize(drawn->statement.charges.parts);
            if (asked_ == query) {
                present(drawn, parties == 0 ? tr("Nobody has a call to pay for in this period.")
                                            : (query.by == ChargedTo::Team ? tr("Teams: %1. Pages: %2.")
                                                                           : tr("Customers: %1. Pages: %2."))
                                                  .arg(QLocale().toString(static_cast<qint64>(parties)))
                                                  .arg(drawn->pages.count()));
            }
        },
        [this, query, fail](const QString& reason) {
            if (asked_ == query) {
                fail(reason);
            }
        });
}

void StatementDialog::present(std::shared_ptr<const Drawn> drawn, const QString& state) {
    drawn_ = std::move(drawn);
    preview_->setDrawn(drawn_);
    total_->setText(drawn_ ? drawn_->pages.sheet().total : Format::unknown());
    state_->setText(state);
    problem_->report({});
    savePdf_->setEnabled(drawn_ != nullptr);
    saveCsv_->setEnabled(drawn_ != nullptr);
}

void StatementDialog::save(const QString& kind, QByteArray (*bytesOf)(const Drawn&)) {
    drawUp(); // A click takes no focus, so a field may have been typed in since the preview.
    pickFile(this, tr("Save the statement"), QFileDialog::AcceptSave, {kind},
             [this, bytesOf](const QString& path) {
                 if (!drawn_) {
                     state_->setText(tr("Nothing was saved, as there is no preview yet."));
                     return;
                 }
                 state_->setText(tr("Saving…"));
                 const auto report = [this, path](const QString& problem) {
                     state_->setText(problem.isEmpty() ? tr("Saved as %1.").arg(QFileInfo(path).fileName())
                                                       : QString());
                     problem_->report(problem);
                 };
                 // The file may be large, so the worker makes it.
                 const Job<QString> write = [=, drawn = drawn_](Backend&) {
                     return saveFile(path, bytesOf(*drawn));
                 };
                 session_.start(write, this, report, report);
             });
}

} // namespace headgate::ui
