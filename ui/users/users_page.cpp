#include "ui/users/users_page.h"

#include "ui/operations/operation_dialogs.h"
#include "ui/tables/cells.h"

#include <QAction>
#include <QScrollBar>

namespace headgate::ui {
namespace {

using Order = UserQuery::Order; // The columns are in this order too.

Cell figureOf(const Totals& totals, Order column) {
    if (column == Order::Refused) {
        return toned(countCell(totals.refused), totals.refused > 0 ? Tone::Near : Tone::Plain);
    }
    if (column == Order::Spend) {
        return moneyCell(totals.spent);
    }
    return countCell(column == Order::Tokens ? totals.tokens() : totals.requests);
}

// An export has only a service's own calls, so that its columns add up.
Cell figureOf(const UserRow& user, Order column) {
    Cell cell = figureOf(user.totals, column);
    if (user.forOthers != Totals()) {
        const Cell all = figureOf(user.withOthers(), column);
        cell.text = '(' + all.text + ')';
        cell.tip = UsersPage::tr("%1 with its end users, who have rows of their own").arg(all.tip);
    }
    return cell;
}

Cell cellOf(const UserRow& user, Order column, const Status& status) {
    if (column == Order::Plan || column == Order::Team) {
        return nameCell(column == Order::Plan ? user.plan : user.team);
    }
    if (column != Order::Name) {
        return figureOf(user, column);
    }
    const Subject subject = Subject::ofUser(user.name);
    const QString name = Format::subject(subject);
    if (isBlocked(status, subject)) {
        return {UsersPage::tr("%1 (blocked)").arg(name), name, Tone::Over};
    }
    return {user.forOthers == Totals() ? name : UsersPage::tr("%1 (service)").arg(name), name};
}

Rows userRows(const std::shared_ptr<const UsersResult>& result, const StatusPtr& status) {
    const auto listed = [result](int row) -> const UserRow& {
        return *result->list.rows->at(static_cast<std::size_t>(row));
    };
    return {static_cast<int>(result->list.rows->size()),
            [listed](int row) -> std::string_view { return listed(row).name; },
            [result, status, listed](int row, int column) {
                const auto fresh = result->list.fresh.find(listed(row).name);
                return cellOf(fresh == result->list.fresh.end() ? listed(row) : *fresh->second,
                              static_cast<Order>(column), *status);
            }};
}

} // namespace

UsersPage::UsersPage(Session& session, TimeFocus& focus)
    : Page(session, "users", tr("Users")), focus_(focus),
      table_(new DataTable("users", tr("Users"),
                           {{tr("User"), "user", 24},
                            {tr("Plan"), "plan", 15},
                            {tr("Team"), "team", 11},
                            {tr("Requests"), "requests", 14, true},
                            {tr("Refused"), "refused", 13, true},
                            {tr("Tokens"), "tokens", 13, true},
                            {tr("Spent"), "usd", 14, true}})),
      panel_(new UserPanel(session, focus)) {
    search_->setFixedWidth(200);
    search_->setClearButtonEnabled(true);
    tools()->addWidget(search_);
    tools()->addWidget(period_);
    addPause(focus.pause());
    addCommands();
    addTable(table_);
    table_->allowSorting(static_cast<int>(Order::Spend), Qt::DescendingOrder);
    QHBoxLayout* panes = row({tableCard(table_, summary_), panel_}, 12);
    panes->setStretch(0, 1);
    panes->setStretch(1, 1);
    content()->addLayout(panes, 1);
    showUser({});
    setFocusProxy(search_);

    connect(search_, &QLineEdit::textChanged, this, &Page::queryChanged);
    connect(period_, &Segments::chosen, this, &Page::queryChanged);
    connect(table_, &DataTable::sortChanged, this, &Page::queryChanged);
    connect(table_->verticalScrollBar(), &QScrollBar::valueChanged, this, &Page::queryChanged);
    connect(&focus, &TimeFocus::rangeChanged, this, &Page::queryChanged);
    connect(table_, &DataTable::selectionMoved, this, [this] {
        if (const std::string name = table_->selectedId(); !name.empty()) {
            showUser(name);
        }
    });
    const auto close = [this] {
        table_->clearSelection();
        showUser({});
    };
    connect(panel_, &UserPanel::closeRequested, this, close);
    connect(&session, &Session::opened, this, close);
    connect(panel_, &UserPanel::limitsRequested, this, &Page::limitsRequested);
    connect(panel_, &UserPanel::callsRequested, this, &Page::callsRequested);
    connect(panel_, &UserPanel::failed, this, &UsersPage::report);
}

void UsersPage::addCommands() {
    addTool(tr("Create key…"),
            withIcon(
                addCommand(tr("Create a key…"), [this] { panel_->createKey(); }, Access::Writes), Icon::Key));
    QAction* block = addCommand(
        tr("Block or unblock the selected user…"),
        [this] {
            if (panel_->user().empty()) {
                search_->setFocus();
            } else {
                askToToggleBlock(this, session(), Subject::ofUser(panel_->user()));
            }
        },
        Access::Writes);
    connect(panel_, &UserPanel::blockRequested, block, &QAction::trigger);
}

// The panel tells the plan and the team, and needs their room.
void UsersPage::showUser(const std::string& name) {
    for (const Order column : {Order::Plan, Order::Team}) {
        table_->setColumnHidden(static_cast<int>(column), !name.empty());
    }
    panel_->setUser(name);
    Q_EMIT queryChanged();
}

void UsersPage::select(const std::string& name) {
    sought_ = name;
    search_->clear();
    Q_EMIT queryChanged();
}

UserQuery UsersPage::listQuery() const {
    return {static_cast<UserQuery::Period>(period_->current()), search_->text().trimmed().toStdString(),
            static_cast<Order>(table_->sortColumn()), table_->sortsDown()};
}

PageQuery UsersPage::query() const {
    UsersOnScreen onScreen{.holdStill = table_->isInUse()};
    for (auto [row, end] = table_->rowsOnScreen(); row < end; ++row) {
        onScreen.names.emplace_back(table_->rowModel().rows().idAt(row));
    }
    return UsersQuery{listQuery(), std::move(onScreen), panel_->user(), focus_.range()};
}

QString UsersPage::summary(const UserList& list) const {
    const QString known = Format::count(list.known);
    const QString users = search_->text().isEmpty()
                              ? tr("Users: %1.").arg(known)
                              : tr("Users: %1 of %2.").arg(Format::count(std::ssize(*list.rows)), known);
    return users + tr(" Everyone together spent %1.").arg(Format::money(list.spentByAll)) +
           (list.progress ? tr(" Reading the ledger: %1.").arg(Format::percent(*list.progress)) : QString());
}

void UsersPage::present(const Status& /*status*/) {
    const auto result = session().result<UsersResult>();
    if (result && result->query.list == listQuery()) {
        table_->rowModel().setRows(userRows(result, session().status()));
        table_->setEmptyText(
            search_->text().isEmpty()
                ? tr("Nobody has called in this time. Create a key, and point an application at a gateway.")
                : tr("No user matches the search."));
        summary_->setText(summary(result->list));
        if (!sought_.empty() && table_->select(sought_)) {
            sought_.clear();
        } else if (!sought_.empty() && !result->list.progress) {
            // A link may come from an old call, so the next longer period is tried, and at last a search.
            const bool triedAll = listQuery().period == UserQuery::Period::LastMonth;
            period_->setCurrent(triedAll ? 0 : period_->current() + 1);
            if (triedAll) {
                search_->setText(text(Subject::ofUser(std::exchange(sought_, {})).name));
            }
        }
    }
    if (result) {
        panel_->present(session().status(), *result);
    }
    Q_EMIT queryChanged(); // Other rows may be on screen now.
}

} // namespace headgate::ui
