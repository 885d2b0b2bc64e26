#include "ui/calls/calls_page.h"

#include "core/policy/model_facts.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/tables/cells.h"

namespace headgate::ui {
namespace {

enum class CallField { Time, User, Model, Outcome, Waited, Tokens, Cost, Id };

Cell cellOf(const CallRecord& call, CallField field, const Status& status) {
    switch (field) {
    case CallField::Time:
        return {Format::moment(call.endedAt, status), text(instantText(call.endedAt))};
    case CallField::User:
        return nameCell(call.subject().shownName());
    case CallField::Model:
        return nameCell(call.model.empty() ? call.story.asked : call.model);
    case CallField::Outcome:
        return {Format::outcome(call), text(outcomeWords[call.outcome]), toneOf(call)};
    case CallField::Waited:
        return call.story.waited > 0s ? durationCell(call.story.waited) : Cell{{}, 0};
    case CallField::Tokens:
        return countCell(call.usage.input + call.usage.output);
    case CallField::Cost:
        return moneyCell(call.cost);
    case CallField::Id:
        break;
    }
    return nameCell(call.id);
}

Rows rowsOf(const std::shared_ptr<const CallsResult>& result, const StatusPtr& status) {
    const auto callAt = [result](int row) -> const CallRecord& {
        return *result->list.calls.at(static_cast<std::size_t>(row));
    };
    return {static_cast<int>(result->list.calls.size()),
            [callAt](int row) -> std::string_view { return callAt(row).id; },
            [status, callAt](int row, int column) {
                return cellOf(callAt(row), static_cast<CallField>(column), *status);
            }};
}

} // namespace

CallsPage::CallsPage(Session& session, PolicyDraft& draft)
    : Page(session, "calls", tr("Calls")), draft_(draft),
      outcome_(comboBox(tr("Outcome"), {tr("Any outcome"), tr("Answered"), tr("Estimated"), tr("Unconfirmed"),
                                        tr("Failed"), tr("Refused")})),
      table_(new DataTable("calls", tr("Calls"),
                           {{tr("Ended"), "ended_at", 12},
                            {tr("User"), "user", 18},
                            {tr("Model"), "model", 19},
                            {tr("Outcome"), "outcome", 15},
                            {tr("Waited"), "wait_ms", 10, true},
                            {tr("Tokens"), "tokens", 10, true},
                            {tr("Cost"), "usd", 13, true},
                            {tr("ID"), "id", 0}})) {
    search_->setFixedWidth(220);
    search_->setClearButtonEnabled(true);
    outcome_->setFixedWidth(140);
    widen_->setToolTip(tr("Show everyone's calls, at any time"));
    for (QWidget* tool : std::initializer_list<QWidget*>{newer_, widen_, search_, outcome_}) {
        tools()->addWidget(tool);
    }
    addTable(table_);
    table_->hideColumn(static_cast<int>(CallField::Id)); // The story has it, and so has an export.
    QHBoxLayout* panes = row({tableCard(table_, summary_), story_}, 12);
    panes->setStretch(0, 1);
    content()->addLayout(panes, 1);
    setFocusProxy(search_);
    setQuery({});

    connect(search_, &QLineEdit::textChanged, this, &CallsPage::readFilters);
    connect(outcome_, &QComboBox::currentIndexChanged, this, &CallsPage::readFilters);
    connect(widen_, &QPushButton::clicked, this,
            [this] { setQuery({.text = query_.text, .outcome = query_.outcome}); });
    connect(newer_, &QPushButton::clicked, this, &CallsPage::readFilters);
    connect(table_, &DataTable::selectionMoved, this, &CallsPage::showSelected);
    connect(&session, &Session::opened, this, [this] { setQuery({}); });
}

void CallsPage::setQuery(const CallQuery& query) {
    query_ = query;
    search_->setText(text(query.text));
    outcome_->setCurrentIndex(query.outcome ? static_cast<int>(*query.outcome) + 1 : 0);
    readFilters();
}

void CallsPage::readFilters() {
    query_.text = search_->text().trimmed().toStdString();
    query_.outcome = outcome_->currentIndex() == 0
                         ? std::nullopt
                         : std::optional(static_cast<Outcome>(outcome_->currentIndex() - 1));
    table_->clearSelection();
    table_->scrollToTop();
    listed_.reset();
    showSelected();
}

PageQuery CallsPage::query() const {
    return CallsQuery{query_, user_};
}

QString CallsPage::narrowing(const Status& status) const {
    QStringList parts;
    if (query_.subject != Subject()) {
        parts.append(fontMetrics().elidedText(text(query_.subject.text()), Qt::ElideRight, 180));
    }
    if (query_.ended) {
        parts.append(tr("%1 to %2")
                         .arg(Format::moment(query_.ended->first, status),
                              Format::moment(query_.ended->second, status)));
    }
    return parts.join(", ");
}

void CallsPage::present(const Status& status) {
    const QString narrowed = narrowing(status);
    setCaption(widen_, narrowed + "  ×");
    widen_->setVisible(!narrowed.isEmpty());
    const auto result = session().result<CallsResult>();
    if (result && !user_.empty() && result->query.selectedUser == user_) {
        const Subject user = Subject::ofUser(user_);
        story_->showLimits(user, result->buckets.drawnOnBy(*status.rules->policy, user, model_));
    }
    if (!result || result->query.list != query_) {
        return;
    }
    if (!listed_ || !table_->isInUse() || listed_->list.calls.empty()) {
        listed_ = result;
        table_->rowModel().setRows(rowsOf(listed_, session().status()));
    }
    newer_->setVisible(listed_->list.calls != result->list.calls);
    if (result->list.isSearching) {
        table_->setEmptyText(tr("Searching the journal…"));
    } else {
        table_->setEmptyText(query_ == CallQuery()
                                 ? tr("No call has been made yet. Send one from the test client.")
                                 : tr("No call in the journal matches. It keeps the last 100,000."));
    }
    const bool isFull = listed_->list.calls.size() >= CallList::mostCalls;
    summary_->setText((isFull ? tr("The newest %1 that match.") : tr("Calls: %1."))
                          .arg(Format::count(std::ssize(listed_->list.calls))) +
                      (result->list.isSearching ? tr(" Searching further back…") : QString()));
}

void CallsPage::showSelected() {
    const int selected = listed_ ? table_->selectedRow() : -1;
    user_.clear();
    if (selected < 0) {
        story_->showNote(tr("Select a call to see how it was routed, admitted and charged."));
        story_->hideLimits();
    } else {
        const CallRecord& call = *listed_->list.calls.at(static_cast<std::size_t>(selected));
        user_ = call.subject().qualifiedName();
        model_ = call.model;
        story_->showCall(call, session().status()->rules);
        offerMend(call);
        story_->addLink(tr("Open the user"), [this] { Q_EMIT subjectRequested(Subject::ofUser(user_)); });
    }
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
