#include "ui/history/history_page.h"

#include "ui/tables/cells.h"
#include "ui/widgets/form_dialog.h"

#include <QAction>

namespace headgate::ui {
namespace {

constexpr Duration reloadAfter = 5s; // Creating a key leaves the rules' stamp as it is.
constexpr std::size_t mostChangesInDialog = 6;

enum class VersionField { Time, Version, Author, Change, Reason };

Cell cellOf(const AuditEntry& entry, VersionField field, const Status& status) {
    switch (field) {
    case VersionField::Time:
        return {Format::moment(entry.at, status), text(instantText(entry.at))};
    case VersionField::Version:
        return entry.version ? Cell{QString::number(*entry.version), static_cast<qint64>(*entry.version),
                                    entry.version == status.rules->version ? Tone::Good : Tone::Plain}
                             : Cell{{}, QJsonValue()};
    case VersionField::Author:
        return nameCell(entry.author);
    case VersionField::Change:
        return {text(entry.summary)};
    case VersionField::Reason:
        break;
    }
    return {text(entry.reason)};
}

} // namespace

HistoryPage::HistoryPage(Session& session)
    : Page(session, "history", tr("History")), table_(new DataTable("history", tr("History"),
                                                                    {{tr("Time"), "time", 15},
                                                                     {tr("Version"), "version", 9},
                                                                     {tr("Author"), "author", 16},
                                                                     {tr("Change"), "change", 38},
                                                                     {tr("Reason"), "reason", 22}})) {
    table_->setTextElideMode(Qt::ElideRight); // Sentences are told apart by their beginnings.
    search_->setFixedWidth(220);
    search_->setClearButtonEnabled(true);
    tools()->addWidget(search_);
    rollBack_ = addCommand(tr("Roll back to the selected version…"), [this] { askToRollBack(); });
    addTool(tr("Roll back…"), rollBack_);
    table_->insertAction(table_->exportAction(), rollBack_);
    addTable(table_);
    QHBoxLayout* panes = row({tableCard(table_, summary_), detailCard()}, 12);
    panes->setStretch(0, 1);
    content()->addLayout(panes, 1);
    setFocusProxy(search_);
    showSelected();

    connect(search_, &QLineEdit::textChanged, this, &HistoryPage::list);
    connect(table_, &DataTable::selectionMoved, this, &HistoryPage::showSelected);
    connect(&session, &Session::opened, this, [this] {
        all_.clear();
        listed_.reset();
        isLoading_ = false;
        loadedStamp_ = 0;
        table_->rowModel().setRows({});
        showSelected();
    });
}

QFrame* HistoryPage::detailCard() {
    QFrame* card = frame("card");
    card->setFixedWidth(320);
    auto* scroller = new QScrollArea;
    QVBoxLayout* details = scrollingColumn(scroller, 10);
    for (QWidget* part : std::initializer_list<QWidget*>{title_, signature_, reason_, changes_}) {
        details->addWidget(part);
    }
    details->addStretch(1);
    column(card, 16, 0)->addWidget(scroller);
    return card;
}

void HistoryPage::present(const Status& status) {
    if (status.state == Status::State::Live && !isLoading_ &&
        (status.rules->stamp != loadedStamp_ || status.at - loadedAt_ > reloadAfter)) {
        loadedStamp_ = status.rules->stamp;
        loadedAt_ = status.at;
        load();
    }
}

void HistoryPage::load() {
    isLoading_ = true;
    session().start(
        job::readAudit(), this,
        [this](const std::vector<AuditEntry>& entries) {
            isLoading_ = false;
            all_ = entries;
            report({});
            list();
        },
        [this](const QString& reason) {
            isLoading_ = false;
            report(reason);
        });
}

void HistoryPage::list() {
    const StatusPtr status = session().status();
    if (!status->rules) {
        return;
    }
    std::vector<AuditEntry> matching;
    std::ranges::copy_if(all_, std::back_inserter(matching), [&](const AuditEntry& entry) {
        return text(entry.author + '\n' + entry.summary + '\n' + entry.reason)
            .contains(search_->text().trimmed(), Qt::CaseInsensitive);
    });
    listed_ = std::make_shared<const std::vector<AuditEntry>>(std::move(matching));
    const auto entryAt = [entries = listed_](int row) -> const AuditEntry& {
        return entries->at(static_cast<std::size_t>(row));
    };
    table_->rowModel().setRows({static_cast<int>(listed_->size()),
                                [entryAt](int row) -> std::string_view { return entryAt(row).id; },
                                [entryAt, status](int row, int column) {
                                    return cellOf(entryAt(row), static_cast<VersionField>(column), *status);
                                }});
    table_->setEmptyText(tr("Nothing in the history matches the search."));
    summary_->setText(
        tr("Version %1 is in force. The last 200 versions are kept, and about 2,000 other actions.")
            .arg(status->rules->version));
    showSelected();
}

const AuditEntry* HistoryPage::selected() const {
    const int row = listed_ ? table_->selectedRow() : -1;
    return row < 0 || row >= std::ssize(*listed_) ? nullptr : &listed_->at(static_cast<std::size_t>(row));
}

void HistoryPage::showSelected() {
    const AuditEntry* entry = selected();
    const Status& status = *session().status();
    rollBack_->setEnabled(entry != nullptr && entry->version && status.rules &&
                          entry->version != status.rules->version && !session().profile().readOnly);
    title_->setVisible(entry != nullptr);
    reason_->setVisible(entry != nullptr && !entry->reason.empty());
    if (entry == nullptr) {
        shownId_.clear();
        changes_->setChanges({});
        signature_->setText(
            tr("Select a row to see all that it changed. An earlier version can be put back."));
        return;
    }
    title_->setText(entry->version ? tr("Version %1").arg(*entry->version) : text(entry->summary));
    signature_->setText(
        tr("By %1, %2")
            .arg(nameCell(entry->author).text,
                 QLocale().toString(wallClock(entry->at, status), tr("d MMM yyyy, HH:mm:ss t"))));
    reason_->setText(tr("“%1”").arg(text(entry->reason)));
    if (std::exchange(shownId_, entry->id) == entry->id) {
        return;
    }
    changes_->setChanges({});
    if (const PolicyVersion version = entry->version.value_or(0); version > 0) {
        session().start(
            job::changesIn(version), this,
            [this, id = entry->id](const std::vector<Change>& changes) {
                if (id == shownId_) {
                    changes_->setChanges(changes);
                }
            },
            [this](const QString& reason) { report(reason); });
    }
}

void HistoryPage::askToRollBack() {
    const AuditEntry* entry = selected();
    if (entry == nullptr || !session().status()->rules) {
        return;
    }
    const PolicyVersion version = entry->version.value_or(0);
    const PolicyVersion current = session().status()->rules->version;
    const auto ask = [this, version, current](const std::vector<Change>& changes) {
        QStringList lines{changes.empty()
                              ? tr("It says the same as the version in force.")
                              : tr("It becomes a new version, and no usage is forgotten. This changes:")};
        for (const Change& change : std::span(changes).first(std::min(changes.size(), mostChangesInDialog))) {
            lines.append("• " + text(change.text()));
        }
        if (changes.size() > mostChangesInDialog) {
            lines.append(tr("and %1 more").arg(changes.size() - mostChangesInDialog));
        }
        auto* dialog = new FormDialog(this, tr("Roll back to version %1").arg(version), lines.join('\n'),
                                      tr("Roll back"));
        QLineEdit* reason = dialog->add(lineEdit(tr("Why"), tr("Kept with the change")));
        dialog->ask([=, this] {
            session().start(job::rollBack(version, current, {currentOperator(), typedIn(reason)}), dialog,
                            dialog->success(tr("Rolled back to version %1").arg(version)), dialog->failure());
        });
    };
    session().start(job::diffVersions(current, version), this, ask,
                    [this](const QString& reason) { report(reason); });
}

} // namespace headgate::ui
