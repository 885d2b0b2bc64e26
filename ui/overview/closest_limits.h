#pragma once

#include "core/monitor/bucket_list.h"
#include "ui/widgets/gauge.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The few buckets that have the least left.
class ClosestLimits : public QFrame {
    Q_OBJECT

public:
    ClosestLimits();
    void present(const Status& status, const BucketList& buckets);

Q_SIGNALS:
    void editRequested(const headgate::Owner& owner);

private:
    struct Row {
        QWidget* whole = new QWidget;
        Line* subject = new Line("name");
        Line* limit = new Line("dim");
        Gauge* gauge = new Gauge;
        Line* left = new Line;
        Line* outlook = new Line("dim");
        QPushButton* edit = button(ClosestLimits::tr("Edit…"), "link");
        Owner owner;
    };

    std::array<Row, 3> rows_;
    Line* none_ = new Line("dim");
};

} // namespace headgate::ui
