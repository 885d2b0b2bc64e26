#include "ui/spend/spend_page.h"

#include "core/session/jobs.h"
#include "ui/billing/billing_dialogs.h"
#include "ui/spend/cause_list.h"
#include "ui/spend/filter_dialog.h"
#include "ui/spend/spend_chart.h"
#include "ui/spend/spend_pickers.h"
#include "ui/spend/spend_table.h"
#include "ui/spend/spend_tiles.h"
#include "ui/spend/spend_words.h"
#include "ui/widgets/file_picker.h"

#include <QAction>
#include <QDropEvent>

namespace headgate::ui {
namespace {

constexpr Duration leastBetweenReports = 5s;
constexpr int restPerReport = 20; ///< Times as long as the last one took to read.

} // namespace

SpendPage::SpendPage(Session& session, PolicyDraft& draft)
    : Page(session, "spend", tr("Spend")), draft_(draft), pickers_(new SpendPickers), tiles_(new SpendTiles),
      chart_(new SpendChart), causes_(new CauseList), table_(new SpendTable) {
    tools()->addWidget(pickers_);
    setAcceptDrops(true);
    addCommands();
    layOut();
    settling_.setSingleShot(true);
    settling_.setInterval(120ms);

    connect(&session, &Session::opened, this, &SpendPage::forgetConnection);
    connect(&reader_, &SpendReader::reported, this, &SpendPage::take);
    connect(&reader_, &SpendReader::failed, this, &SpendPage::fail);
    connect(&reader_, &SpendReader::progressed, this, [this](double share) {
        progress_->setLevel({share});
        progress_->setAccessibleName(tr("%1 read").arg(Format::percent(share)));
    });
    connect(&settling_, &QTimer::timeout, this, [this] { showReport(latest_); });
    connect(stop_, &QPushButton::clicked, this, &SpendPage::stopReading);
    connect(pickers_, &SpendPickers::chosen, this, &SpendPage::explore);
    connect(chart_, &SpendChart::periodChosen, this, [this](const DaySpan& days) {
        explore({days.isoText(), days.isWholeMonths() ? "previous" : "weekdays", query_.by, query_.filters});
    });
    connect(chart_, &SpendChart::callsRequested, this,
            [this](Instant from, Instant to) { showCalls({}, from, to); });
    connect(causes_, &CauseList::chosen, this, [this](const Cause& cause) {
        SpendFilters filters;
        if (!cause.user.empty()) {
            filters[Dimension::User] = cause.user;
        } else if (cause.team) {
            filters[Dimension::Team] = *cause.team;
        }
        if (!cause.model.empty() && cause.reason != Cause::Reason::Model) {
            filters[Dimension::Model] = cause.model;
        }
        narrow(filters);
    });
    connect(table_, &SpendTable::activated, showCalls_, &QAction::trigger);
    connect(table_, &SpendTable::selectionMoved, this, &SpendPage::showProgress);
    connect(table_, &SpendTable::exported, this, &SpendPage::report);
    forgetConnection();
}

void SpendPage::addCommands() {
    addCommand(tr("Choose a period of spend…"), [this] { pickers_->askForPeriod(); });
    addCommand(tr("Compare the spend with…"), [this] { pickers_->askForEarlierPeriod(); });
    addTool(tr("+ Filter"), addCommand(tr("Filter the spend…"), [this] { askForFilter(); }));
    QAction* reconcile = addCommand(tr("Reconcile a provider's export…"),
                                    [this] { showReconciliation(session(), draft_, this); });
    QAction* statement = addCommand(tr("Statement for teams or customers…"), [this] {
        const DaySpan days = shown_ ? shown_->period : DaySpan();
        showStatement(session(), this, days.first, days.last);
    });
    addTool(tr("Reconcile…"), withIcon(reconcile, Icon::Reconcile));
    addTool(tr("Statement…"), withIcon(statement, Icon::Statement));
    back_ = withIcon(addCommand(tr("Back to the former view of spend"), [this] { goBack(); }), Icon::Back);
    narrow_ = addCommand(tr("Show only the selected spend"), [this] { narrow(table_->selectedFilters()); });
    showCalls_ = addCommand(tr("Show the calls of this spend"), [this] {
        showCalls(table_->selectedFilters(), shown_->bars.front().from, shown_->bars.back().to);
    });
    table_->insertActions(table_->exportAction(), {showCalls_, narrow_});
    addAction(table_->exportAction());
}

void SpendPage::layOut() {
    connect(backButton_, &QPushButton::clicked, back_, &QAction::trigger);
    tools()->insertWidget(1, backButton_);
    QHBoxLayout* bar = row({new Line("note", tr("Only"))});
    bar->addLayout(filters_);
    bar->addStretch();
    filterBar_->setLayout(bar);

    QHBoxLayout* middle = row({}, 12);
    middle->addWidget(chart_, 68);
    middle->addWidget(causes_, 32);
    for (QWidget* card : std::initializer_list<QWidget*>{chart_, causes_}) {
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        card->setMinimumHeight(200);
    }
    progress_->setFixedWidth(120);
    auto* foot = new QWidget;
    foot->setLayout(row({progress_, note_, stop_, nullptr, button(tr("Only this"), narrow_, "quiet"),
                         button(tr("Calls"), showCalls_, "quiet"),
                         button(tr("Export…"), table_->exportAction(), "quiet")}));
    QFrame* rows = tableCard(table_, foot);
    rows->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    rows->setMinimumHeight(150);
    content()->addWidget(filterBar_);
    content()->addWidget(tiles_);
    content()->addLayout(middle, 48);
    content()->addWidget(rows, 52);
}

void SpendPage::forgetConnection() {
    reader_.stop();
    address_.reset();
    isAskingAddress_ = isStopped_ = false;
    earlierQueries_.clear();
    query_ = {};
    latest_.reset();
    showFilters();
    showReport(nullptr);
}

void SpendPage::present(const Status& status) {
    if (!address_ && !std::exchange(isAskingAddress_, true)) {
        session().start(
            job::workspaceAddress(), this,
            [this](const WorkspaceAddress& address) {
                address_ = address;
                // Without teams, the first level would be a single row.
                const RulesPtr rules = session().status()->rules;
                if (query_ == SpendQuery() && rules && rules->policy->teams.empty()) {
                    query_.by = {Dimension::Model, Dimension::User};
                }
                setQuery(query_);
            },
            [this](const QString& reason) { report(reason); });
    }
    const bool isDue = sinceStart_.elapsed() >= nextReadingAfter_ || status.rules->stamp != stampRead_;
    if (address_ && isDue && status.state == Status::State::Live && !reader_.isReading() && !isStopped_) {
        const bool isWhole = latest_ && latest_->stage == SpendReport::Stage::Whole;
        read(isWhole ? SpendReader::Delivery::Whole : SpendReader::Delivery::InStages);
    }
}

void SpendPage::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(address_ && !droppedFile(*event).isEmpty());
}

void SpendPage::dropEvent(QDropEvent* event) {
    showReconciliation(session(), draft_, this, droppedFile(*event));
}

void SpendPage::hideEvent(QHideEvent* /*event*/) {
    if (reader_.isReading()) {
        reader_.stop();
        nextReadingAfter_ = {};
    }
}

void SpendPage::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) { // The rows' colours are the theme's.
        QTimer::singleShot(0, this, [this] { showReport(SpendReportPtr(shown_)); });
    }
    Page::changeEvent(event);
}

void SpendPage::explore(const SpendQuery& query) {
    if (query != query_) {
        earlierQueries_.push_back(query_);
        setQuery(query);
    }
}

void SpendPage::goBack() {
    const SpendQuery former = earlierQueries_.back();
    earlierQueries_.pop_back();
    setQuery(former);
}

void SpendPage::narrow(const SpendFilters& filters) {
    if (!filters.empty()) {
        explore(narrowed(query_, filters));
    }
}

void SpendPage::setQuery(const SpendQuery& query) {
    query_ = query;
    latest_.reset();
    isStopped_ = false;
    report({});
    showFilters();
    if (address_ && session().status()->rules) {
        settling_.start();
        read(SpendReader::Delivery::InStages);
    }
}

void SpendPage::askForFilter() {
    if (address_) {
        connect(new FilterDialog(this, *address_, query_), &FilterDialog::chosen, this, &SpendPage::narrow);
    }
}

void SpendPage::showCalls(const SpendFilters& filters, Instant from, Instant to) {
    CallQuery calls{.ended = std::pair(from, to - 1us), .filters = filters};
    calls.filters.insert(shown_->query.filters.begin(), shown_->query.filters.end());
    if (auto user = calls.filters.extract(Dimension::User)) {
        calls.subject = Subject::ofUser(user.mapped());
    }
    Q_EMIT callsRequested(calls);
}

void SpendPage::read(SpendReader::Delivery delivery) {
    sinceStart_ = {};
    stampRead_ = session().status()->rules->stamp;
    progress_->setLevel({});
    reader_.start(*address_, query_, delivery);
}

void SpendPage::take(const SpendReportPtr& report) {
    latest_ = report;
    if (!reader_.isReading()) {
        nextReadingAfter_ =
            std::max(sinceStart_.elapsed() * restPerReport, sinceStart_.elapsed() + leastBetweenReports);
        settling_.stop();
        Page::report({});
    }
    if (!settling_.isActive()) {
        showReport(report);
    }
}

void SpendPage::fail(const QString& reason) {
    nextReadingAfter_ = sinceStart_.elapsed() + leastBetweenReports;
    settling_.stop();
    showReport(latest_);
    report(reason);
}

void SpendPage::stopReading() {
    isStopped_ = !isStopped_;
    reader_.stop();
    if (!isStopped_) {
        read(SpendReader::Delivery::InStages);
    }
    showProgress();
}

void SpendPage::showReport(const SpendReportPtr& report) {
    const StatusPtr status = session().status();
    shown_ = report;
    tiles_->present(report.get(), *status);
    chart_->present(report, status);
    causes_->present(report);
    table_->present(report, status);
    if (report && report->query == query_) {
        pickers_->present(query_, report->today);
    }
    showProgress();
}

void SpendPage::showFilters() {
    clear(filters_);
    for (const auto& [dimension, name] : query_.filters) {
        const QString label = fontMetrics().elidedText(text(labelOf(dimension, name)), Qt::ElideMiddle, 140);
        QPushButton* chip =
            withIcon(button(name.empty() ? label : SpendWords::dimension(dimension) + ' ' + label, "quiet"),
                     Icon::Close);
        chip->setCheckable(true);
        chip->setChecked(true);
        chip->setAccessibleName(tr("Remove the filter on the %1").arg(SpendWords::dimension(dimension)));
        chip->setToolTip(Format::toolTip(chip->accessibleName()));
        filters_->addWidget(chip);
        connect(
            chip, &QPushButton::clicked, this,
            [this, dimension] {
                SpendQuery wider = query_;
                wider.filters.erase(dimension);
                explore(wider);
            },
            Qt::QueuedConnection);
    }
    back_->setEnabled(!earlierQueries_.empty());
    backButton_->setVisible(back_->isEnabled());
    filterBar_->setVisible(!query_.filters.empty());
    if (const StatusPtr status = session().status(); status->rules) {
        pickers_->present(query_, status->rules->calendar.dateAt(status->at));
    }
}

void SpendPage::showProgress() {
    const bool isPartial = !shown_ || shown_->stage != SpendReport::Stage::Whole;
    const bool isReading = isPartial && reader_.isReading();
    progress_->setVisible(isReading);
    stop_->setVisible(isReading || isStopped_);
    setCaption(stop_, isStopped_ ? tr("Read on") : tr("Stop"));
    if (isStopped_) {
        note_->setText(tr("Stopped, so some rows are missing."));
    } else if (isReading) {
        const bool hasGroups = shown_ && shown_->stage != SpendReport::Stage::Totals;
        note_->setText(hasGroups ? tr("Reading the users…") : tr("Reading the ledger…"));
    } else {
        note_->setText(shown_ ? text(shown_->note) : QString());
    }
    narrow_->setEnabled(!table_->selectedFilters().empty());
    showCalls_->setEnabled(shown_ != nullptr);
}

} // namespace headgate::ui
