#include "ui/calls/calls_page.h"

#include "core/policy/model_facts.h"
#include "ui/calls/call_rows.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/widgets/format.h"

#include <QHeaderView>

namespace headgate::ui {

CallsPage::CallsPage(Session& session, PolicyDraft& draft)
    : Page(session, "calls", tr("Calls")), draft_(draft), filters_(new CallFilterBar(session)),
      table_(new DataTable("calls", tr("Calls"), callColumns())) {
    tools()->addWidget(newer_);
    addTable(table_);
    addCommand(tr("Calls in a range of time…"), [this] { filters_->askForRange(); });
    table_->hideColumn(static_cast<int>(CallOrder::By::Id)); // The story has it, and so has an export.
    table_->allowSorting(static_cast<int>(CallOrder::By::Time), Qt::DescendingOrder);
    story_->allowClosing();
    progress_->setFixedWidth(160);
    auto* footer = new QWidget;
    footer->setLayout(row({summary_, progress_, stop_, nullptr}, 12));
    footer->setMinimumHeight(26);
    QHBoxLayout* panes = row({tableCard(table_, footer), story_}, 12);
    panes->setStretch(0, 1);
    content()->addWidget(filters_);
    content()->addLayout(panes, 1);
    setFocusProxy(filters_);

    connect(filters_, &CallFilterBar::changed, this, &CallsPage::startOver);
    connect(table_, &DataTable::sortChanged, this, &CallsPage::readOrder);
    connect(newer_, &QPushButton::clicked, this, &CallsPage::startOver);
    connect(stop_, &QPushButton::clicked, this, [this] {
        isStopped_ = !isStopped_;
        Q_EMIT queryChanged();
    });
    connect(table_, &DataTable::selectionMoved, this, &CallsPage::showSelected);
    connect(story_, &CallStoryPanel::closeRequested, table_, &DataTable::clearSelection);
    connect(&session, &Session::opened, this, [this] { setQuery({}); });
    setQuery({});
}

void CallsPage::setQuery(const CallQuery& query) {
    const QSignalBlocker alreadyKnown(table_);
    table_->horizontalHeader()->setSortIndicator(static_cast<int>(query.order.by), query.order.isDescending
                                                                                       ? Qt::DescendingOrder
                                                                                       : Qt::AscendingOrder);
    filters_->setQuery(query);
}

void CallsPage::readOrder() {
    CallQuery query = filters_->query();
    const auto by = static_cast<CallOrder::By>(table_->sortColumn());
    const bool startsHigh =
        by == CallOrder::By::Time || table_->rowModel().columns().at(table_->sortColumn()).isFigure;
    query.order = {by, by == query.order.by ? table_->sortsDown() : startsHigh};
    setQuery(query);
}

void CallsPage::startOver() {
    isStopped_ = false;
    table_->clearSelection();
    table_->scrollToTop();
    listed_.reset();
    showSelected();
}

PageQuery CallsPage::query() const {
    return CallsQuery{filters_->query(), user_, isStopped_};
}

void CallsPage::present(const Status& status) {
    const auto result = session().result<CallsResult>();
    if (result && !user_.empty() && result->query.selectedUser == user_) {
        const Subject user = Subject::ofUser(user_);
        story_->showLimits(user, result->buckets.drawnOnBy(*status.rules->policy, user, model_));
    }
    if (!result || result->query.list != filters_->query()) {
        if (!listed_) { // The rows are those of another question.
            table_->rowModel().setRows({});
            showProgress({.isSearching = true, .searched = 0}, status);
        }
        return;
    }
    const CallList& latest = result->list;
    if (!listed_ || !table_->isInUse() || listed_->calls.empty() || (listed_->isSearching && !isStopped_)) {
        listed_ = std::shared_ptr<const CallList>(result, &latest);
        table_->rowModel().setRows(callRows(listed_, session().status()));
    }
    newer_->setVisible(listed_->calls != latest.calls);
    showProgress(latest, status);
}

void CallsPage::showProgress(const CallList& latest, const Status& status) {
    const CallQuery& query = filters_->query();
    const std::int64_t count = listed_ ? std::ssize(listed_->calls) : 0;
    QString summary = tr("Calls: %1.").arg(Format::count(count));
    if (std::cmp_greater_equal(count, CallList::mostCalls)) {
        summary = (query.order == CallOrder() ? tr("The newest %1 that match.")
                                              : tr("The first %1 that match, in this order."))
                      .arg(Format::count(count));
    }
    QString reach;
    if (latest.isSearching) {
        reach =
            (isStopped_ ? tr("Stopped with %1 of the range searched.") : tr("%1 of the range is searched…"))
                .arg(Format::percent(latest.searched));
    } else if (latest.journalBegins && (query.ended || std::cmp_less(count, CallList::mostCalls))) {
        reach = tr("The journal keeps the last %1 calls, so those before %2 are gone.")
                    .arg(Format::count(status.rules->policy->journalCalls),
                         Format::moment(*latest.journalBegins, status));
    }
    summary_->setText((summary + ' ' + reach).trimmed());
    progress_->setLevel({.fill = latest.searched});
    progress_->setVisible(latest.isSearching);
    setCaption(stop_, isStopped_ ? tr("Go on") : tr("Stop"));
    stop_->setVisible(latest.isSearching);

    if (latest.isSearching) {
        table_->setEmptyText(isStopped_ ? tr("No match so far.") : tr("Searching the journal…"));
    } else if (query == CallQuery{.order = query.order}) {
        table_->setEmptyText(tr("No call has been made yet. Send one from the test client."));
    } else {
        table_->setEmptyText(tr("No call in the journal matches. Widen the range, or remove a filter."));
    }
}

void CallsPage::showSelected() {
    using By = CallOrder::By;
    const int selected = listed_ ? table_->selectedRow() : -1;
    user_.clear();
    if (selected >= 0) {
        const CallRecord& call = *listed_->calls.at(static_cast<std::size_t>(selected));
        user_ = call.subject().qualifiedName();
        model_ = call.model;
        story_->showCall(call, session().status()->rules);
        offerMend(call);
        story_->addLink(tr("Open the user"), [this] { Q_EMIT subjectRequested(Subject::ofUser(user_)); });
    } else {
        story_->hideLimits();
    }
    for (const By toldByTheStory : {By::Team, By::Key, By::Tag, By::Relay, By::Wait}) {
        table_->setColumnHidden(static_cast<int>(toldByTheStory), selected >= 0);
    }
    story_->setVisible(selected >= 0);
    Q_EMIT queryChanged();
}

void CallsPage::offerModel(const std::string& name) {
    const auto review = [this](const Subject& model) { Q_EMIT limitsRequested({model}); };
    if (!catalogueHas(name)) {
        story_->addLink(tr("Add this model…"), [=, this] { askForModel(this, draft_, name, review); });
        return;
    }
    story_->addLink(tr("Add it from the catalogue"), [=, this] {
        try {
            review(addFromCatalogue(draft_, name));
        } catch (const BadInput& error) {
            report(error.what());
        }
    });
}

void CallsPage::offerMend(const CallRecord& call) {
    const CallStory& story = call.story;
    if (story.errorCode == "model_not_found" && call.model.empty() && story.asked != autoModel) {
        offerModel(story.asked);
        return;
    }
    std::vector<Owner> owners{{},
                              {{Subject::Kind::Model, call.model}},
                              {{Subject::Kind::Plan, call.plan}, true},
                              {{Subject::Kind::Plan, call.plan}},
                              {{Subject::Kind::Team, call.team}},
                              {call.subject()},
                              {{Subject::Kind::User, story.service}}};
    for (const Owner& owner : owners) {
        if (story.limit.starts_with(owner.text() + ": ") ||
            (story.errorCode == "model_not_in_plan" && owner.perUser)) {
            story_->addLink(story.limit.empty() ? tr("Open the plan") : tr("Open the limit"),
                            [this, owner] { Q_EMIT limitsRequested(owner); });
        }
    }
}

} // namespace headgate::ui
