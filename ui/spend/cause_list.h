#pragma once

#include "core/spend/spend_report.h"
#include "ui/widgets/parts.h"

#include <deque>

namespace headgate::ui {

/// The card "What changed".
class CauseList : public QFrame {
    Q_OBJECT

public:
    CauseList();
    void present(const SpendReportPtr& report);

Q_SIGNALS:
    void chosen(const headgate::Cause& cause);

private:
    struct Entry {
        QPushButton* frame = button({}, "entry");
        Line* title = new Line("name");
        Line* amount = new Line("name");
        Line* explanation = new Line("note");
    };

    QString whyEmpty() const;

    SpendReportPtr report_;
    Line* change_ = new Line("heading");
    Line* periods_ = new Line("note");
    QLabel* empty_ = paragraph("dim");
    QVBoxLayout* list_;
    std::deque<Entry> entries_;
};

} // namespace headgate::ui
