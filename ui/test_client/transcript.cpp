#include "ui/test_client/transcript.h"

#include <QScrollBar>

namespace headgate::ui {

Transcript::Transcript() : layout_(scrollingColumn(this, 14)) {
    setAccessibleName(tr("Conversation"));
    QScrollBar* bar = verticalScrollBar();
    connect(bar, &QScrollBar::valueChanged, this,
            [this, bar](int value) { followsEnd_ = value == bar->maximum(); });
    connect(bar, &QScrollBar::rangeChanged, this, [this, bar](int, int maximum) {
        if (followsEnd_) {
            bar->setValue(maximum);
        }
    });
    reset();
}

void Transcript::reset() {
    clear(layout_);
    invitation_ = paragraph(
        "dim",
        tr("A prompt sent from here takes the same path as any application's call, under the same limits."));
    invitation_->setAlignment(Qt::AlignCenter);
    layout_->addWidget(invitation_, 1000);
    layout_->addStretch(1);
}

void Transcript::addTurn(const QString& prompt, QWidget* reply) {
    invitation_->hide();
    followsEnd_ = true;
    const auto addRow = [this](QWidget* bubble, bool onRight) {
        QHBoxLayout* line = row({});
        line->addWidget(bubble, onRight ? 2 : 8);
        line->insertStretch(onRight ? 0 : 1, 1);
        layout_->insertLayout(layout_->count() - 1, line);
    };
    QFrame* asked = frame("bubble");
    column(asked, 13, 0)->addWidget(paragraph("", prompt));
    addRow(asked, true);
    addRow(reply, false);
}

} // namespace headgate::ui
