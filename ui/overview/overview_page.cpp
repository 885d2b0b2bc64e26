#include "ui/overview/overview_page.h"

#include "ui/operations/unconfirmed_dialog.h"
#include "ui/widgets/file_picker.h"
#include "ui/widgets/format.h"

#include <QAbstractItemView>
#include <QAction>
#include <QGridLayout>

#include "ui/widgets/confirmation.h"
#include <algorithm>

namespace headgate::ui {

OverviewPage::OverviewPage(Session& session, TimeFocus& focus)
    : Page(session, "overview", tr("Overview")), focus_(focus),
      review_(addCommand(tr("Review unconfirmed spend…"),
                         [this, &session] { (new UnconfirmedDialog(this, session))->open(); })),
      unconfirmed_(button({}, review_, "link")) {
    addTools();
    content()->setSpacing(0);
    content()->addWidget(tiles_);
    content()->addSpacing(6);
    calls_ = addCommand(tr("Show the calls of the Overview's range"), [this] { openCallsOfRange(); });
    QHBoxLayout* legendRow = row({legend_, button(tr("Calls in this range"), calls_, "link")});
    legendRow->setStretch(0, 1);
    content()->addLayout(legendRow);
    content()->addSpacing(5);
    addCharts();
    content()->addSpacing(12);
    content()->addWidget(closest_);

    addCommand(tr("Save the Overview as a picture…"), [this] {
        pickFile(this, tr("Save the Overview"), QFileDialog::AcceptSave, {tr("PNG (*.png)")},
                 [this, picture = grab()](const QString& path) {
                     report(confirmSaved(this, path, savePicture(path, picture)));
                 });
    });
    connect(legend_, &Legend::isolationChanged, this, &OverviewPage::showCharts);
    connect(closest_, &ClosestLimits::editRequested, this, &Page::limitsRequested);
    connect(&session, &Session::totalsUpdated, this, [this, &session] {
        if (const auto result = session.result<OverviewResult>(); result && !focus_.pause()->isChecked()) {
            tiles_->present(*session.status(), *result);
        }
    });
    connect(&session, &Session::opened, this, [this] {
        unconfirmed_->hide();
        filter_->setCurrentIndex(0);
        grouping_->setCurrent(0);
        Q_EMIT queryChanged();
    });
}

void OverviewPage::addTools() {
    unconfirmed_->hide();
    setTone(unconfirmed_, Tone::Near);
    filter_->addItem(Format::subject({}));
    filter_->setFixedWidth(170);
    filter_->view()->setMinimumWidth(260);
    filter_->setMaxVisibleItems(24);
    for (QWidget* tool :
         std::initializer_list<QWidget*>{unconfirmed_, filter_, grouping_, new RangePicker(focus_)}) {
        tools()->addWidget(tool);
    }
    addPause(focus_.pause());
    connect(grouping_, &Segments::chosen, this, &Page::queryChanged);
    connect(filter_, &QComboBox::activated, this, &Page::queryChanged);
    connect(&focus_, &TimeFocus::rangeChanged, this, &Page::queryChanged);
}

void OverviewPage::addCharts() {
    auto* grid = new QGridLayout;
    grid->setSpacing(12);
    for (int index = 0; const Topic topic : {Topic::Fill, Topic::Requests, Topic::Tokens, Topic::Spend}) {
        ChartCard* card = charts_.emplace_back(new ChartCard(focus_, topic));
        card->offerTopics(QStringLiteral("overview/chart%1").arg(index));
        grid->addWidget(card, index / 2, index % 2);
        grid->setColumnStretch(index++ % 2, 1);
        connect(card, &ChartCard::topicChanged, this, &Page::queryChanged);
        connect(card, &ChartCard::callsRequested, this, &Page::callsRequested);
        connect(card, &ChartCard::exported, this, &OverviewPage::report);
    }
    content()->addLayout(grid, 1);
}

PageQuery OverviewPage::query() const {
    return OverviewQuery{{.range = focus_.range(),
                          .grouping = static_cast<Grouping>(grouping_->current()),
                          .subject = filters_.at(static_cast<std::size_t>(filter_->currentIndex())),
                          .needsJournal = std::ranges::any_of(charts_, &ChartCard::needsJournal)}};
}

void OverviewPage::showUnconfirmed(Money all, Money today) {
    setCaption(unconfirmed_, tr("%1 unconfirmed").arg(Format::money(all)));
    unconfirmed_->setToolTip(
        tr("Booked for everyone's calls whose usage never came, %1 of it today. Review or release it.")
            .arg(Format::money(today)));
    unconfirmed_->setVisible(all > Money());
}

void OverviewPage::offerFilters(const Status& status) {
    const Subject chosen = filters_.at(static_cast<std::size_t>(filter_->currentIndex()));
    std::vector<Subject> subjects{Subject(), chosen};
    const auto add = [&](Subject::Kind kind, const auto& names) {
        for (const std::string_view name : names) {
            subjects.push_back({kind, std::string(name)});
        }
    };
    const Policy& policy = *status.rules->policy;
    add(Subject::Kind::Model, policy.models.names());
    add(Subject::Kind::Plan, policy.plans.names());
    add(Subject::Kind::Team, policy.teams.names());
    subjects.append_range(status.activeUsers);
    std::ranges::sort(subjects);
    subjects.erase(std::ranges::unique(subjects).begin(), subjects.end());
    if (subjects != filters_ && !filter_->view()->isVisible()) {
        filters_ = std::move(subjects);
        filter_->clear();
        for (const Subject& subject : filters_) {
            QString caption = text(subject.text());
            filter_->addItem(caption.replace(0, 1, caption.front().toUpper()));
        }
        filter_->setCurrentIndex(static_cast<int>(std::ranges::find(filters_, chosen) - filters_.begin()));
    }
}

void OverviewPage::present(const Status& status) {
    const auto result = session().result<OverviewResult>();
    if (!result || (status.state == Status::State::Live && PageQuery(result->query) != query())) {
        return;
    }
    shownStatus_ = session().status();
    shownCharts_ = result->charts;
    grouping_->setVisible(status.rules != nullptr);
    grouping_->setOffered(static_cast<int>(Grouping::ByWatchedKey),
                          session().profile().way == Profile::Way::Connect);
    filter_->setVisible(status.rules && result->query.charts.grouping != Grouping::ByWatchedKey);
    if (status.rules) {
        offerFilters(status);
    }
    showUnconfirmed(result->unconfirmed, status.headline.today.unconfirmed);
    calls_->setEnabled(status.rules && result->query.charts.grouping != Grouping::ByWatchedKey);
    tiles_->present(status, *result);
    legend_->setCharts(*shownCharts_);
    showCharts();
    closest_->present(status, result->buckets);
}

void OverviewPage::openCallsOfRange() {
    if (shownCharts_) {
        // Queued, since a page's command brings that page forward.
        QMetaObject::invokeMethod(
            this,
            [this] {
                Q_EMIT callsRequested({.subject = shownCharts_->subject,
                                       .ended = std::pair(shownCharts_->from, shownCharts_->to)});
            },
            Qt::QueuedConnection);
    }
}

void OverviewPage::showCharts() {
    for (ChartCard* card : charts_) {
        card->present(shownStatus_, shownCharts_, legend_);
    }
}

} // namespace headgate::ui
