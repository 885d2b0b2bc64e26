#include "ui/spend/spend_pickers.h"

#include "ui/spend/spend_words.h"
#include "ui/widgets/form_dialog.h"

#include <QMenu>
#include <QRegularExpression>

#include <ranges>

namespace headgate::ui {
namespace {

/// Two long ranges would not fit side by side with their months in full.
QString captionOfSpan(const DaySpan& days, QDate today) {
    static const QRegularExpression month("([A-Z][a-z]{2})[a-z]+");
    QString words = text(days.text(today));
    return words.contains(" to ") ? words.replace(month, "\\1") : words;
}

} // namespace

SpendPickers::SpendPickers() {
    setLayout(row({}, 10));
    period_ = addPicker(tr("Period"), &SpendPickers::offerPeriods);
    against_ = addPicker(tr("Against"), &SpendPickers::offerEarlierPeriods);
    grouping_ = addPicker(tr("Group by"), &SpendPickers::offerGroupings);
    setEnabled(false);
}

QPushButton* SpendPickers::addPicker(const QString& name, void (SpendPickers::*fill)(QMenu*)) {
    QPushButton* picker = button(name, "picker");
    auto* menu = new QMenu(picker);
    picker->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [this, menu, fill] {
        menu->clear();
        qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        (this->*fill)(menu);
    });
    layout()->addWidget(picker);
    return picker;
}

void SpendPickers::present(const SpendQuery& query, QDate today) {
    query_ = query;
    today_ = today;
    const DaySpan period = DaySpan::parse(query.period, today);
    const DaySpan earlier = earlierSpan(period, query.against, today);
    period_->setText(period == DaySpan{today, today} ? tr("Today") : captionOfSpan(period, today));
    against_->setText(tr("Against %1").arg(captionOfSpan(earlier, today)));
    grouping_->setText(tr("By %1").arg(SpendWords::dimension(query.by.front())));
    setEnabled(true);
}

void SpendPickers::offer(QMenu* menu, const QString& caption, const SpendQuery& query) {
    QAction* choice = menu->addAction(caption, this, [this, query] { Q_EMIT chosen(query); });
    choice->setCheckable(true);
    choice->setChecked(query == query_);
}

void SpendPickers::offerPeriods(QMenu* menu) {
    const std::initializer_list<std::pair<QString, const char*>> periods{
        {tr("Today"), "today"},
        {tr("Yesterday"), "yesterday"},
        {tr("This week"), "this week"},
        {tr("Last week"), "last week"},
        {tr("This month"), "this month"},
        {tr("Last month"), "last month"},
        {tr("Last 7 days"), "last 7 days"},
        {tr("Last 30 days"), "last 30 days"},
        {tr("Last 3 months"), "last 3 months"},
        {tr("Last 12 months"), "last 12 months"}};
    for (const auto& [caption, words] : periods) {
        SpendQuery query = query_;
        if (std::exchange(query.period, words) != words) {
            query.against = SpendQuery().against;
        }
        offer(menu, caption, query);
    }
    menu->addSeparator();
    menu->addAction(tr("Another period…"), this, &SpendPickers::askForPeriod);
}

void SpendPickers::offerEarlierPeriods(QMenu* menu) {
    for (const auto& [caption, words] :
         {std::pair(tr("The period before"), "previous"),
          std::pair(tr("The same weekdays before"), "weekdays"), std::pair(tr("A year before"), "year")}) {
        SpendQuery query = query_;
        query.against = words;
        offer(menu, caption, query);
    }
    menu->addSeparator();
    menu->addAction(tr("Another period…"), this, &SpendPickers::askForEarlierPeriod);
}

void SpendPickers::offerGroupings(QMenu* menu) {
    const auto suitsFilters = [this](Dimension dimension) {
        return std::ranges::all_of(query_.filters | std::views::keys,
                                   [=](Dimension filtered) { return arePaired(dimension, filtered); });
    };
    for (const Dimension outer : spendDimensions) {
        QMenu* inners = menu->addMenu(tr("By %1").arg(SpendWords::dimension(outer)));
        inners->setEnabled(suitsFilters(outer));
        SpendQuery query = query_;
        query.by = {outer};
        offer(inners, tr("By %1 alone").arg(SpendWords::dimension(outer)), query);
        for (const Dimension inner : spendDimensions) {
            if (inner != outer && arePaired(outer, inner) && suitsFilters(inner)) {
                query.by = {outer, inner};
                offer(inners, tr("By %1").arg(SpendWords::grouping(query.by)), query);
            }
        }
    }
}

void SpendPickers::askFor(std::string SpendQuery::* field, const QString& title, const DaySpan& shown) {
    auto* dialog =
        new FormDialog(this, title,
                       tr("A day, a month or a range, such as “5 January”, “November 2026”, “1 to 15 "
                          "December” or “last 14 days”. Days are those of the policy's time zone."),
                       tr("Show"));
    QLineEdit* typed = dialog->add(lineEdit(tr("Days")));
    typed->setText(text(shown.isoText()));
    typed->selectAll();
    dialog->ask([this, dialog, typed, field] {
        const DaySpan days = DaySpan::parse(typedIn(typed), today_);
        checkSpan(days, today_);
        SpendQuery query = query_;
        query.*field = days.isoText();
        dialog->accept();
        Q_EMIT chosen(query);
    });
}

void SpendPickers::askForPeriod() {
    if (isEnabled()) {
        askFor(&SpendQuery::period, tr("Choose a period"), DaySpan::parse(query_.period, today_));
    }
}

void SpendPickers::askForEarlierPeriod() {
    if (isEnabled()) {
        askFor(&SpendQuery::against, tr("Choose the period to compare with"),
               earlierSpan(DaySpan::parse(query_.period, today_), query_.against, today_));
    }
}

} // namespace headgate::ui
