#include "ui/buckets/buckets_page.h"

#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/format.h"

#include <QAction>

namespace headgate::ui {

BucketsPage::BucketsPage(Session& session, PolicyDraft& draft)
    : Page(session, "buckets", tr("Buckets")), watch_(new WatchTools(session, draft)) {
    search_->setFixedWidth(220);
    search_->setClearButtonEnabled(true);
    tools()->addWidget(search_);
    refill_ = addBucketCommand(tr("Refill…"), tr("Refill the selected bucket…"),
                               std::bind_front(askToRefill, this, std::ref(session)));
    grant_ = addBucketCommand(tr("Grant…"), tr("Add to the selected bucket…"),
                              std::bind_front(askToGrant, this, std::ref(session)));
    enforce_ = addBucketCommand(tr("Enforce"), tr("Enforce the selected watch-only limit"),
                                [this, &draft](const BucketReading& bucket) {
                                    draft.enforceNow(bucket.owner, bucket.limit,
                                                     [this](const QString& reason) { report(reason); });
                                });
    edit_ = addBucketCommand(tr("Edit limit…"), tr("Edit the selected bucket's limit"),
                             [this](const BucketReading& bucket) { Q_EMIT limitsRequested(bucket.owner); });
    addTable(table_);
    addActions(watch_->actions());
    content()->addWidget(tableCard(table_, summary_), 1);
    content()->addWidget(watch_);
    offerCommands();

    connect(search_, &QLineEdit::textChanged, this, &Page::queryChanged);
    connect(table_, &DataTable::activated, edit_, &QAction::trigger);
    connect(table_, &DataTable::selectionMoved, this, &BucketsPage::offerCommands);
    connect(&session, &Session::opened, this, [this] {
        shown_ = std::make_shared<const BucketsResult>();
        table_->present({}, {});
    });
    connect(watch_, &WatchTools::rulesChanged, this, &BucketsPage::rulesChanged);
    connect(watch_, &WatchTools::limitDrafted, this, &Page::limitsRequested);
}

QAction* BucketsPage::addBucketCommand(const QString& caption, const QString& title,
                                       std::function<void(const BucketReading&)> action) {
    QAction* command = addCommand(title, [this, action = std::move(action)] {
        if (const BucketRow* chosen = table_->selectedBucket(); chosen != nullptr && chosen->reading) {
            action(BucketReading(*chosen->reading));
        }
    });
    addTool(caption, command);
    table_->insertAction(table_->exportAction(), command);
    return command;
}

void BucketsPage::offerCommands() {
    const BucketRow* chosen = table_->selectedBucket();
    const bool isOurs = chosen != nullptr && chosen->reading;
    const bool canChange =
        isOurs && !session().profile().readOnly && chosen->reading->limit.unit() != Unit::Concurrent;
    edit_->setEnabled(isOurs);
    enforce_->setEnabled(isOurs && !session().profile().readOnly &&
                         chosen->reading->limit.mode == Mode::Watch);
    refill_->setEnabled(canChange);
    grant_->setEnabled(canChange && !chosen->reading->isAdaptive &&
                       chosen->reading->limit.mode == Mode::Enforce);
    const std::vector<WatchedKey>& keys = shown_->buckets.watched;
    const auto key = chosen == nullptr || isOurs
                         ? keys.end()
                         : std::ranges::find(keys, chosen->subject.toStdString(), &WatchedKey::key);
    watch_->present(session().status()->watch, key == keys.end() ? nullptr : &*key);
}

PageQuery BucketsPage::query() const {
    return BucketsQuery{search_->text().trimmed().toStdString()};
}

void BucketsPage::present(const Status& status) {
    const auto result = session().result<BucketsResult>();
    if (!result) {
        return;
    }
    shown_ = result;
    table_->present(status, result->buckets);
    table_->setEmptyText(
        search_->text().isEmpty()
            ? tr("There are no buckets, because no limit applies. Add one under Limits & budgets.")
            : tr("No bucket matches the search."));
    summary_->setText(summary(result->buckets));
    offerCommands();
}

QString BucketsPage::summary(const BucketList& buckets) {
    return tr("Buckets: %1.").arg(Format::count(std::ssize(buckets.own) + std::ssize(buckets.watched))) +
           (buckets.leftOut > 0 ? tr(" %1 fuller ones are left out; search finds them.")
                                      .arg(Format::count(static_cast<double>(buckets.leftOut)))
                                : QString()) +
           (buckets.progress
                ? tr(" Only %1 of the users have been read so far.").arg(Format::percent(*buckets.progress))
                : QString());
}

} // namespace headgate::ui
