#include "ui/widgets/segments.h"

#include "ui/widgets/parts.h"

namespace headgate::ui {

Segments::Segments(const QStringList& captions, bool small) {
    setProperty("role", small ? "" : "segments");
    QHBoxLayout* layout = row({}, 2);
    setLayout(layout);
    if (!small) {
        layout->setContentsMargins(2, 2, 2, 2);
    }
    for (const QString& caption : captions) {
        QPushButton* segment = button(caption, small ? "quiet" : "");
        segment->setCheckable(true);
        group_.addButton(segment, layout->count());
        layout->addWidget(segment);
    }
    setCurrent(0);
    connect(&group_, &QButtonGroup::idClicked, this, &Segments::chosen);
}

void Segments::setOffered(int index, bool offered) {
    group_.button(index)->setVisible(offered);
}

void Segments::setCurrent(int index) {
    group_.button(index)->setChecked(true);
}

} // namespace headgate::ui
