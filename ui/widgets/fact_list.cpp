#include "ui/widgets/fact_list.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

FactList::Fact FactList::Fact::of(const BucketStatus& bucket) {
    const BucketReading& reading = bucket.reading;
    return {Format::subject(reading.owner.subject) + " · " + text(reading.limit.kindText()),
            Format::tr("%1 of %2 left")
                .arg(Format::amount(reading.remaining()), Format::amount(reading.capacity)),
            Tone::Plain, Level::of(bucket), Format::exactAmount(reading.remaining())};
}

FactList::FactList(const QString& heading, QWidget* tool)
    : layout_(column(this, 0, 9)), heading_(new Line("heading", heading)) {
    QHBoxLayout* top = row({heading_, nullptr});
    if (tool != nullptr) {
        top->addWidget(tool);
    }
    layout_->addLayout(top);
    setHeading(heading);
    layout_->addWidget(empty_);
}

void FactList::setHeading(const QString& heading) {
    heading_->setText(heading);
    heading_->setVisible(!heading.isEmpty());
}

void FactList::setFacts(const std::vector<Fact>& facts, const QString& ifEmpty) {
    empty_->setText(ifEmpty);
    empty_->setVisible(facts.empty() && !ifEmpty.isEmpty());
    while (rows_.size() < facts.size()) {
        const Row& added = rows_.emplace_back();
        QVBoxLayout* lines = column(added.whole, 0, 5);
        lines->addLayout(row({added.name, nullptr, added.figure}));
        lines->addWidget(added.gauge);
        added.figure->setSizePolicy(QSizePolicy::Minimum, QSizePolicy::Fixed);
        layout_->addWidget(added.whole);
    }
    for (auto fact = facts.begin(); const Row& each : rows_) {
        each.whole->setVisible(fact != facts.end());
        if (fact != facts.end()) {
            each.name->setText(fact->name);
            each.figure->setFigure(fact->figure, fact->exact);
            setTone(each.figure, fact->tone);
            each.gauge->setVisible(fact->level.has_value());
            each.gauge->setLevel((fact++)->level.value_or(Level()));
        }
    }
}

} // namespace headgate::ui
