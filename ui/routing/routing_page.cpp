#include "ui/routing/routing_page.h"

#include "ui/draft/review_panel.h"
#include "ui/routing/tier_card.h"
#include "ui/widgets/format.h"

#include <QAction>

#include <algorithm>

namespace headgate::ui {
namespace {

/// A card whose heading stays while the rest scrolls; returns the column for the rest.
QVBoxLayout* fillCard(QFrame* card, const QString& title, const QString& note) {
    auto* scroller = new QScrollArea;
    QVBoxLayout* layout = column(card, 16, 4);
    layout->addWidget(new Line("heading", title));
    layout->addWidget(paragraph("note", note));
    layout->addSpacing(8);
    layout->addWidget(scroller, 1);
    return scrollingColumn(scroller, 10);
}

bool catchesAll(const Route& route) {
    return route == Route{.tier = route.tier};
}

} // namespace

RoutingPage::RoutingPage(Session& session, PolicyDraft& draft)
    : Page(session, "routing", tr("Routing")), draft_(draft), trial_(new PromptTrial(draft)) {
    QHBoxLayout* lists = row({routesCard(), tiersCard()}, 12);
    lists->setStretch(0, 3);
    lists->setStretch(1, 2);
    auto* left = new QVBoxLayout;
    left->setSpacing(12);
    left->addLayout(lists, 1);
    left->addWidget(trial_);
    QHBoxLayout* panes = row({new ReviewPanel(draft)}, 12);
    panes->insertLayout(0, left, 1);
    content()->addLayout(panes, 1);
    connect(&draft, &PolicyDraft::replaced, this, [this] {
        showTiers();
        showRoutes();
        showCurrentRoute();
    });
}

PageQuery RoutingPage::query() const {
    return RoutingQuery();
}

void RoutingPage::present(const Status& /*status*/) {
    const auto result = session().result<RoutingResult>();
    if (!result) {
        return;
    }
    trial_->present(result->budgetUsed);
    const RoutingReport& today = result->today;
    QStringList notes;
    for (const Route& route : draft_.policy().routes) {
        const auto used = today.byRoute.find(route.text());
        notes.append(used == today.byRoute.end() || today.all.requests == 0
                         ? QString()
                         : Format::percent(today.shareOf(used->second)) + " · " +
                               Format::money(used->second.spent));
    }
    routes_->setNotes(notes);
    savings_->setText(
        today.all.requests == 0 || today.dearestModel.empty()
            ? tr("No paid call has gone to “auto” today.")
            : tr("Today's %1 calls cost %2. The same tokens on %3 would have cost %4, so routing saved %5.")
                  .arg(Format::count(today.all.requests), Format::money(today.all.spent),
                       text(today.dearestModel), Format::money(today.atDearest),
                       Format::money(today.saved())));
}

QFrame* RoutingPage::tiersCard() {
    QFrame* card = frame("card");
    QVBoxLayout* layout = fillCard(card, tr("Tiers"),
                                   tr("A call goes to the first model that can take it. Drag to reorder. "
                                      "Prices are for a million tokens in / out."));
    QPushButton* add = button(tr("+ Add tier"), addCommand(tr("Add a tier"), [this] { addTier(); }));
    tiers_->setSpacing(10);
    layout->addLayout(tiers_);
    layout->addLayout(row({newTier_, add}));
    layout->addStretch(1);
    connect(newTier_, &QLineEdit::returnPressed, this, &RoutingPage::addTier);
    return card;
}

QFrame* RoutingPage::routesCard() {
    QFrame* card = frame("card");
    QVBoxLayout* layout =
        fillCard(card, tr("Routes"),
                 tr("For calls to the model “auto”, the first route that matches picks the tier."));
    addRoute_ = addCommand(tr("Add a route"), [this] { addRoute(); });
    addRoute_->setEnabled(false);
    QHBoxLayout* commands = row({button(tr("+ Add route"), addRoute_), nullptr});
    commands->addLayout(routes_->controls());
    setTone(unmatched_, Tone::Near);
    layout->addWidget(savings_);
    layout->addWidget(routes_);
    layout->addWidget(unmatched_);
    layout->addLayout(commands);
    layout->addWidget(form_);
    layout->addStretch(1);

    connect(routes_, &OrderedList::currentChanged, this, &RoutingPage::showCurrentRoute);
    connect(routes_, &OrderedList::moveRequested, this,
            [this](int from, int to) { changeRoutes([&](auto& routes) { moveItem(routes, from, to); }); });
    connect(routes_, &OrderedList::removeRequested, this, [this](int index) {
        changeRoutes([&](auto& routes) { routes.erase(routes.begin() + index); });
        showCurrentRoute();
    });
    connect(form_, &RouteForm::edited, this, [this](const Route& route) {
        changeRoutes([&](auto& routes) { routes.at(static_cast<std::size_t>(routes_->current())) = route; });
    });
    connect(form_, &RouteForm::problemChanged, this,
            [this](const QString& problem) { draft_.setProblem(form_, problem); });
    return card;
}

void RoutingPage::addRoute() {
    // After a route that takes every call, a new one would never be reached.
    const std::vector<Route>& present = draft_.policy().routes;
    const auto place = std::ranges::find_if(present, catchesAll) - present.begin();
    changeRoutes([&](auto& routes) {
        routes.insert(routes.begin() + place, {.tier = draft_.policy().tiers.begin()->first});
    });
    routes_->setCurrent(static_cast<int>(place));
    showCurrentRoute();
}

void RoutingPage::addTier() {
    const std::string name = newTier_->text().trimmed().toStdString();
    if (name.empty()) {
        newTier_->setFocus();
        return;
    }
    Policy policy = draft_.policy();
    policy.tiers[name];
    newTier_->clear();
    draft_.replace(std::move(policy));
}

void RoutingPage::changeRoutes(const std::function<void(std::vector<Route>&)>& action) {
    draft_.edit([&](Policy& policy) { action(policy.routes); });
    showRoutes();
}

void RoutingPage::showTiers() {
    clear(tiers_);
    for (const auto& entry : draft_.policy().tiers) {
        tiers_->addWidget(new TierCard(draft_, entry.first));
    }
}

void RoutingPage::showRoutes() {
    const Policy& policy = draft_.policy();
    QStringList captions;
    for (const Route& route : policy.routes) {
        captions.append(catchesAll(route)
                            ? tr("%1 for any other call").arg(text(route.tier))
                            : tr("%1 if %2").arg(text(route.tier), text(route.conditionText())));
    }
    routes_->setItems(captions);
    addRoute_->setEnabled(!policy.tiers.empty());
    unmatched_->setVisible(std::ranges::none_of(policy.routes, catchesAll));
}

void RoutingPage::showCurrentRoute() {
    const Policy& policy = draft_.policy();
    if (routes_->current() < 0 && !policy.routes.empty()) {
        routes_->setCurrent(0);
    }
    form_->setVisible(!policy.routes.empty());
    form_->fill(policy.routes.empty() ? Route()
                                      : policy.routes.at(static_cast<std::size_t>(routes_->current())),
                policy);
}

} // namespace headgate::ui
