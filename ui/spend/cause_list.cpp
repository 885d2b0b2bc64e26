#include "ui/spend/cause_list.h"

#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

void showChange(Line* line, Money change, Tone ofRise) {
    line->setFigure(Format::moneyChange(change), Format::exactMoney(change));
    line->setMinimumWidth(0); // The hint is never less than the minimum.
    line->setMinimumWidth(line->sizeHint().width());
    setTone(line, change < Money() ? Tone::Good : ofRise);
}

} // namespace

CauseList::CauseList() {
    setProperty("role", "card");
    setAccessibleName(tr("What changed"));
    QVBoxLayout* layout = column(this, 0, 2);
    layout->setContentsMargins(8, 12, 8, 6);
    QHBoxLayout* head = row({new Line("heading", accessibleName()), nullptr, change_});
    head->setContentsMargins(8, 0, 8, 0);
    periods_->setContentsMargins(8, 0, 8, 2);
    empty_->setAlignment(Qt::AlignCenter);
    layout->addLayout(head);
    layout->addWidget(periods_);
    layout->addWidget(empty_, 100);
    auto* area = new QScrollArea;
    area->setFocusPolicy(Qt::NoFocus);
    area->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    list_ = scrollingColumn(area, 0);
    list_->addStretch();
    layout->addWidget(area, 1);
}

QString CauseList::whyEmpty() const {
    if (!report_) {
        return {};
    }
    if (!report_->earlier) {
        return tr("The ledger no longer has %1.").arg(text(report_->earlierPeriod.text(report_->today)));
    }
    if (report_->total.earlier->requests == 0) {
        return tr("There were no calls then, so there is nothing to compare with.");
    }
    return tr("Looking for the causes…");
}

void CauseList::present(const SpendReportPtr& report) {
    report_ = report;
    std::span<const Cause> causes = report ? report->causes : std::span<const Cause>();
    if (causes.size() > 1 && causes.back().amount == Money()) {
        causes = causes.first(causes.size() - 1);
    }
    const bool compares = report && report->earlier;
    periods_->setText(!compares
                          ? QString()
                          : (report->compared.contains(report->today) ? tr("%1 so far, against all of %2")
                                                                      : tr("%1 against %2"))
                                .arg(text(report->compared.text(report->today)),
                                     text(report->earlier->text(report->today))));
    change_->setVisible(compares && report->total.earlier->requests > 0);
    if (compares) {
        showChange(change_, *report->total.change(), Tone::Near);
    }
    empty_->setText(whyEmpty());
    empty_->setVisible(causes.empty());

    while (entries_.size() < causes.size()) {
        const std::size_t index = entries_.size();
        const Entry& entry = entries_.emplace_back();
        QVBoxLayout* lines = column(entry.frame, 0, 0);
        lines->setContentsMargins(8, 2, 8, 2);
        lines->setSizeConstraint(QLayout::SetMinimumSize);
        lines->addStretch();
        lines->addLayout(row({entry.title, nullptr, entry.amount}));
        lines->addWidget(entry.explanation);
        lines->addStretch();
        entry.frame->setMaximumHeight(54);
        entry.frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        list_->insertWidget(static_cast<int>(index), entry.frame, 1);
        connect(entry.frame, &QPushButton::clicked, this,
                [this, index] { Q_EMIT chosen(Cause(report_->causes.at(index))); });
    }
    for (std::size_t index = 0; const Entry& entry : entries_) {
        entry.frame->setVisible(index < causes.size());
        if (index < causes.size()) {
            const Cause& cause = causes[index];
            const bool leadsOn = !cause.user.empty() || cause.team || !cause.model.empty();
            entry.frame->setAccessibleName(text(cause.title));
            entry.frame->setAccessibleDescription(text(cause.explanation) + ", " +
                                                  Format::moneyChange(cause.amount));
            entry.frame->setCursor(leadsOn ? Qt::PointingHandCursor : Qt::ArrowCursor);
            entry.title->setText(text(cause.title));
            entry.explanation->setText(text(cause.explanation));
            entry.explanation->setVisible(!cause.explanation.empty());
            showChange(entry.amount, cause.amount, Tone::Plain);
        }
        ++index;
    }
}

} // namespace headgate::ui
