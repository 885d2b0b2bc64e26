#pragma once

#include "core/session/session.h"
#include "ui/billing/statement_pages.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/segments.h"

#include <QDialog>

namespace headgate::ui {

/// Previews a period's chargeback, and saves what is previewed. It deletes itself when it closes.
class StatementDialog : public QDialog {
    Q_OBJECT

public:
    StatementDialog(QWidget* parent, Session& session, QDate from, QDate to);

private:
    /// A statement with its pages, which the worker lays out.
    struct Drawn {
        Statement statement;
        StatementPages pages;
    };
    class Preview;

    QLayout* settings();
    void setPeriod(QDate from, QDate to);
    StatementQuery typedQuery() const;
    void drawUp();
    void present(std::shared_ptr<const Drawn> drawn, const QString& state);
    void save(const QString& kind, QByteArray (*bytesOf)(const Drawn&));

    Session& session_;
    std::optional<StatementQuery> asked_;
    std::shared_ptr<const Drawn> drawn_;
    QComboBox* months_ = comboBox(tr("Period"));
    QLineEdit* from_ = lineEdit(tr("From"), "2027-01-01");
    QLineEdit* to_ = lineEdit(tr("To"), "2027-01-31");
    Segments* by_ = new Segments({tr("By team"), tr("By customer")});
    QLineEdit* only_ = lineEdit(tr("Only for"), tr("Everyone"));
    Line* total_ = new Line("figure");
    QLabel* state_ = paragraph("dim");
    ProblemLabel* problem_ = new ProblemLabel;
    QPushButton* savePdf_ = button(tr("Save as PDF…"), "primary");
    QPushButton* saveCsv_ = withIcon(button(tr("Save as CSV…")), Icon::Export);
    Preview* preview_;
};

} // namespace headgate::ui
