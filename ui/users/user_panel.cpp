#include "ui/users/user_panel.h"

#include "core/session/jobs.h"
#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/format.h"

#include <QGridLayout>

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::size_t mostCallsShown = 6;

QString planOrigin(const Policy& policy, const Subject& user, const std::optional<std::string>& givenPlan) {
    const Caller caller = callerAs(policy, user, givenPlan);
    const User* listed = entryOf(policy, user);
    const QString plan = text(caller.plan);
    QString origin = UserPanel::tr("On the plan %1, which is the default.").arg(plan);
    if (caller.plan.empty()) {
        origin = givenPlan ? UserPanel::tr("On no plan, as it is a service key's own user.")
                           : UserPanel::tr("On no plan.");
    } else if (listed != nullptr && !listed->plan.empty()) {
        origin = UserPanel::tr("On the plan %1, as the policy lists it.").arg(plan);
    } else if (givenPlan) {
        origin = UserPanel::tr("On the plan %1, as its service key last said.").arg(plan);
    }
    return origin +
           (caller.team.empty() ? QString() : UserPanel::tr(" In the team %1.").arg(text(caller.team)));
}

} // namespace

UserPanel::UserPanel(Session& session, TimeFocus& focus) : session_(session) {
    setProperty("role", "card");
    setAccessibleName(tr("The selected user"));
    QPushButton* close = iconButton(Icon::Close, tr("Close"));
    QPushButton* change = button(tr("Change plan or limits"));
    QPushButton* allCalls = button(tr("All calls"), "link");
    calls_ = new FactList(tr("Recent calls"), allCalls);
    keys_->setSpacing(4);

    auto* scroller = new QScrollArea;
    QVBoxLayout* whole = column(this, 16, 8);
    whole->addLayout(row({name_, nullptr, close}));
    whole->addWidget(standing_);
    whole->addLayout(row({block_, change, nullptr, new RangePicker(focus)}));
    whole->addWidget(scroller, 1);
    QVBoxLayout* layout = scrollingColumn(scroller, 18);
    layout->addLayout(chartGrid(focus));
    layout->addWidget(models_);
    layout->addWidget(limits_);
    layout->addWidget(calls_);
    layout->addLayout(keys_);
    layout->addStretch(1);

    connect(close, &QPushButton::clicked, this, &UserPanel::closeRequested);
    connect(block_, &QPushButton::clicked, this, &UserPanel::blockRequested);
    connect(change, &QPushButton::clicked, this, [this] { Q_EMIT limitsRequested({subject()}); });
    connect(allCalls, &QPushButton::clicked, this, [this] { openCalls({}); });
}

QLayout* UserPanel::chartGrid(TimeFocus& focus) {
    auto* grid = new QGridLayout;
    grid->setSpacing(8);
    grid->addWidget(legend_, 0, 0, 1, 2);
    for (int index = 0; const Topic topic : {Topic::Fill, Topic::Requests, Topic::Tokens, Topic::Spend}) {
        ChartCard* card = charts_.emplace_back(new ChartCard(focus, topic, "well"));
        card->setFixedHeight(140);
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(card, 1 + index / 2, index % 2);
        grid->setColumnStretch(index++ % 2, 1);
        connect(card, &ChartCard::callsRequested, this, &UserPanel::openCalls);
        connect(card, &ChartCard::exported, this, &UserPanel::failed);
    }
    return grid;
}

void UserPanel::openCalls(CallQuery query) {
    query.subject = isService_ ? Subject() : subject();
    if (isService_) {
        query.filters[Dimension::Service] = user_;
    }
    Q_EMIT callsRequested(query);
}

void UserPanel::setUser(const std::string& name) {
    setVisible(!name.empty());
    if (std::exchange(user_, name) != name && !name.empty()) {
        name_->setText(Format::subject(subject()));
        standing_->setText(tr("Reading…"));
        clear(keys_);
        readKeys();
    }
}

void UserPanel::createKey() {
    askForKey(window(), session_, subject().service.empty() ? user_ : "", [this] { readKeys(); });
}

void UserPanel::readKeys() {
    session_.start(
        job::listKeys(), this, [this](const std::vector<ClientKey>& keys) { showKeys(keys); },
        [this](const QString& reason) { Q_EMIT failed(reason); });
}

void UserPanel::showKeys(const std::vector<ClientKey>& keys) {
    const Status& status = *session_.status();
    const auto date = [&](Instant at) {
        return QLocale().toString(wallClock(at, status).date(), tr("d MMM yyyy"));
    };
    clear(keys_);
    keys_->addWidget(new Line("heading", tr("Keys")));
    for (const ClientKey& key : keys) {
        if (key.user != user_ || key.revokedAt) {
            continue;
        }
        const QString expiry = key.expiresAt > status.at ? tr(" · expires %1") : tr(" · expired %1");
        QPushButton* revoke = destructive(button(tr("Revoke…"), "link"));
        revoke->setEnabled(!session_.profile().readOnly);
        keys_->addLayout(
            row({new Line("dim", text(key.label.empty() ? key.id : key.id + " · " + key.label) +
                                     (key.isService ? tr(" · service") : QString()) +
                                     tr(" · made %1").arg(date(key.createdAt)) +
                                     (key.expiresAt ? expiry.arg(date(*key.expiresAt)) : QString())),
                 nullptr, revoke}));
        connect(revoke, &QPushButton::clicked, this,
                [this, key] { askToRevoke(this, session_, key, [this] { readKeys(); }); });
    }
    if (keys_->count() == 1) {
        keys_->addWidget(paragraph("dim", tr("It has no key of its own.")));
    }
}

void UserPanel::showStanding(const Status& status, const std::optional<std::string>& givenPlan) {
    QString standing = planOrigin(*status.rules->policy, subject(), givenPlan);
    const Block* block = status.rules->blockOn(subject(), status.at);
    if (block != nullptr) {
        standing += block->endsAt
                        ? tr(" Blocked by %1 until %2.")
                              .arg(text(block->author), Format::time(wallClock(*block->endsAt, status),
                                                                     wallClock(status.at, status)))
                        : tr(" Blocked by %1.").arg(text(block->author));
        standing += block->reason.empty() ? QString() : tr(" “%1”").arg(text(block->reason));
    }
    standing_->setText(standing);
    setTone(standing_, block == nullptr ? Tone::Plain : Tone::Over);
    setCaption(block_, block == nullptr ? tr("Block…") : tr("Unblock…"));
    setTone(block_, block == nullptr ? Tone::Over : Tone::Plain);
    block_->setEnabled(!session_.profile().readOnly);
}

void UserPanel::showModels(const UserList& list, UserQuery::Period period) {
    std::map<std::string, Totals> byModel;
    if (const auto found = list.fresh.find(user_); found != list.fresh.end()) {
        for (const LedgerRow& row : found->second->byModel) {
            byModel[row.model].add(row.totals);
        }
    }
    std::vector<FactList::Fact> facts;
    for (const auto& [model, totals] : byModel) {
        if (!model.empty()) {
            facts.push_back({text(model),
                             (totals.requests == 1 ? tr("%1 request · %2 tokens · %3")
                                                   : tr("%1 requests · %2 tokens · %3"))
                                 .arg(Format::count(totals.requests), Format::count(totals.tokens()),
                                      Format::money(totals.spent)),
                             Tone::Plain,
                             {},
                             Format::exactMoney(totals.spent)});
        }
    }
    const QStringList periods{tr("Models today"), tr("Models this month"), tr("Models last month")};
    models_->setHeading(periods.at(static_cast<int>(period)));
    models_->setFacts(facts, tr("No calls in this time."));
}

void UserPanel::showCalls(const Status& status, const CallList& list) {
    std::vector<FactList::Fact> facts;
    for (const CallPtr& call : std::span(list.calls).first(std::min(list.calls.size(), mostCallsShown))) {
        facts.push_back(
            {Format::moment(call->endedAt, status) + "  " +
                 text(call->model.empty() ? call->story.asked : call->model),
             call->outcome == Outcome::Reported ? Format::money(call->cost) : Format::outcome(*call),
             toneOf(*call),
             {},
             Format::exactMoney(call->cost)});
    }
    calls_->setFacts(facts, list.isSearching ? tr("Searching the journal…")
                                             : tr("The journal has none in this time."));
}

void UserPanel::present(const StatusPtr& status, const UsersResult& result) {
    if (!result.selected || result.query.selected != user_) {
        return;
    }
    const UsersResult::Selected& selected = *result.selected;
    isService_ = result.list.isService(user_);
    showStanding(*status, selected.givenPlan);
    legend_->setCharts(*selected.charts);
    for (ChartCard* card : charts_) {
        card->present(status, selected.charts, legend_);
    }
    showModels(result.list, result.query.list.period);
    showCalls(*status, selected.calls);
    std::vector<FactList::Fact> limits;
    for (const BucketStatus* bucket : selected.buckets.drawnOnBy(*status->rules->policy, subject(), {})) {
        limits.push_back(FactList::Fact::of(*bucket));
    }
    limits_->setFacts(limits, tr("No limit applies."));
}

} // namespace headgate::ui
