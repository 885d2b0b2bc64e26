#include "ui/users/user_panel.h"

#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/format.h"

#include <QGridLayout>

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::size_t mostCallsShown = 6;

QString planOrigin(const Policy& policy, const std::string& user,
                   const std::optional<std::string>& givenPlan) {
    const Caller caller = callerFor(policy, user, givenPlan);
    const User* listed = policy.users.find(user);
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
    QPushButton* close = button(QStringLiteral("×"), "quiet");
    close->setAccessibleName(tr("Close"));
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
    connect(allCalls, &QPushButton::clicked, this, [this] { Q_EMIT callsRequested({subject()}); });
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
        connect(card, &ChartCard::callsRequested, this, [this](CallQuery query) {
            query.subject = subject();
            Q_EMIT callsRequested(query);
        });
        connect(card, &ChartCard::exported, this, &UserPanel::failed);
    }
    return grid;
}

void UserPanel::setUser(const std::string& name) {
    setVisible(!name.empty());
    if (std::exchange(user_, name) != name && !name.empty()) {
        name_->setText(text(name));
        standing_->setText(tr("Reading…"));
        clear(keys_);
        readKeys();
    }
}

void UserPanel::createKey() {
    askForKey(window(), session_, user_, [this] { readKeys(); });
}

void UserPanel::readKeys() {
    session_.work(
        Session::Access::Reads, this, listKeys,
        [this](const std::vector<ClientKey>& keys) { showKeys(keys); },
        [this](const QString& reason) { Q_EMIT failed(reason); });
}

void UserPanel::showKeys(const std::vector<ClientKey>& keys) {
    const Snapshot& snapshot = *session_.snapshot();
    const auto date = [&](Instant at) {
        return QLocale().toString(wallClock(at, snapshot).date(), tr("d MMM yyyy"));
    };
    clear(keys_);
    keys_->addWidget(new Line("heading", tr("Keys")));
    for (const ClientKey& key : keys) {
        if (key.user != user_ || key.revokedAt) {
            continue;
        }
        const QString expiry = key.expiresAt > snapshot.at ? tr(" · expires %1") : tr(" · expired %1");
        QPushButton* revoke = button(tr("Revoke…"), "link");
        revoke->setEnabled(!session_.profile().readOnly);
        keys_->addLayout(
            row({new Line("dim", text(key.id) + (key.isService ? tr(" · service") : QString()) +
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

void UserPanel::showStanding(const Snapshot& snapshot) {
    QString standing = planOrigin(*snapshot.rules->policy, user_, snapshot.userInFocus->givenPlan);
    const Block* block = snapshot.rules->blockOn(subject(), snapshot.at);
    if (block != nullptr) {
        standing += block->endsAt
                        ? tr(" Blocked by %1 until %2.")
                              .arg(text(block->author), Format::time(wallClock(*block->endsAt, snapshot),
                                                                     wallClock(snapshot.at, snapshot)))
                        : tr(" Blocked by %1.").arg(text(block->author));
        standing += block->reason.empty() ? QString() : tr(" “%1”").arg(text(block->reason));
    }
    standing_->setText(standing);
    setTone(standing_, block == nullptr ? Tone::Plain : Tone::Over);
    setCaption(block_, block == nullptr ? tr("Block…") : tr("Unblock…"));
    block_->setEnabled(!session_.profile().readOnly);
}

void UserPanel::showModels(const Snapshot& snapshot) {
    std::map<std::string, Totals> byModel;
    if (const auto found = snapshot.users.fresh.find(user_); found != snapshot.users.fresh.end()) {
        for (const LedgerRow& row : found->second->byModel) {
            byModel[row.model].add(row.totals);
        }
    }
    std::vector<FactList::Fact> facts;
    for (const auto& [model, totals] : byModel) {
        if (!model.empty()) {
            facts.push_back(
                {text(model), tr("%1 requests · %2 tokens · %3")
                                  .arg(Format::count(totals.requests), Format::count(totals.tokens()),
                                       Format::money(totals.spent))});
        }
    }
    const QStringList periods{tr("Models today"), tr("Models this month"), tr("Models last month")};
    models_->setHeading(periods.at(static_cast<int>(snapshot.view.users->period)));
    models_->setFacts(facts, tr("No calls in this time."));
}

void UserPanel::showCalls(const Snapshot& snapshot) {
    std::vector<FactList::Fact> facts;
    for (const CallPtr& call :
         std::span(snapshot.calls).first(std::min(snapshot.calls.size(), mostCallsShown))) {
        facts.push_back(
            {Format::moment(call->endedAt, snapshot) + "  " +
                 text(call->model.empty() ? call->story.asked : call->model),
             call->outcome == Outcome::Reported ? Format::money(call->cost) : Format::outcome(*call),
             toneOf(*call)});
    }
    calls_->setFacts(facts, snapshot.isSearchingCalls ? tr("Searching the journal…")
                                                      : tr("The journal has none in this time."));
}

void UserPanel::present(const SnapshotPtr& snapshot) {
    if (!snapshot->userInFocus || snapshot->view.userInFocus != user_ || !snapshot->view.users ||
        !snapshot->hasCharts) {
        return;
    }
    showStanding(*snapshot);
    legend_->setCharts(snapshot->charts);
    for (ChartCard* card : charts_) {
        card->present(snapshot, legend_);
    }
    showModels(*snapshot);
    showCalls(*snapshot);
    std::vector<FactList::Fact> limits;
    for (const BucketStatus* bucket : snapshot->bucketsFor(user_, {})) {
        limits.push_back(FactList::Fact::of(*bucket));
    }
    limits_->setFacts(limits, tr("No limit applies."));
}

} // namespace headgate::ui
