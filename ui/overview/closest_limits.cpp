#include "ui/overview/closest_limits.h"

#include "ui/buckets/bucket_row.h"

namespace headgate::ui {

ClosestLimits::ClosestLimits() {
    setProperty("role", "card");
    QVBoxLayout* layout = column(this, 0, 8);
    layout->setContentsMargins(15, 11, 11, 11);
    layout->addWidget(new Line("heading", tr("Closest to a limit")));
    layout->addWidget(none_);
    for (Row& each : rows_) {
        QHBoxLayout* cells = row({}, 18);
        for (const auto& [cell, share] :
             std::initializer_list<std::pair<QWidget*, int>>{{each.subject, 21},
                                                             {each.limit, 20},
                                                             {each.gauge, 22},
                                                             {each.left, 11},
                                                             {each.outlook, 19}}) {
            cell->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            cells->addWidget(cell, share);
        }
        cells->addWidget(each.edit);
        each.left->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        each.outlook->setContentsMargins(18, 0, 0, 0);
        each.whole->setLayout(cells);
        each.whole->setFixedHeight(23);
        layout->addWidget(each.whole);
        connect(each.edit, &QPushButton::clicked, this, [this, &each] { Q_EMIT editRequested(each.owner); });
    }
}

void ClosestLimits::present(const Status& status, const BucketList& buckets) {
    const std::vector<BucketRow> closest = tightestRows(status, buckets, rows_.size());
    none_->setText(buckets.watched.empty() ? tr("No limit applies to anything.")
                                           : tr("No key's capacity is known."));
    none_->setVisible(closest.empty());
    for (auto bucket = closest.begin(); Row& each : rows_) {
        each.whole->setVisible(bucket != closest.end());
        if (bucket == closest.end()) {
            continue;
        }
        each.subject->setText(bucket->subject);
        each.limit->setText(bucket->limit);
        each.gauge->setLevel(bucket->level.value_or(Level()));
        each.left->setText(tr("%1 left").arg(bucket->left));
        each.outlook->setText(bucket->outlook);
        setTone(each.outlook, bucket->outlookTone);
        each.edit->setVisible(bucket->owner.has_value());
        each.owner = bucket->owner.value_or(Owner());
        ++bucket;
    }
}

} // namespace headgate::ui
