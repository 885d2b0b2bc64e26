#include "ui/buckets/buckets_page.h"

#include "ui/widgets/format.h"

#include <QAction>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QSettings>
#include <QStyledItemDelegate>
#include <QTableView>

namespace headgate::ui {
namespace {

constexpr Duration resortInterval = 5s;
constexpr const char* columnsSetting = "buckets/columns";

class FillDelegate : public QStyledItemDelegate {
public:
    explicit FillDelegate(BucketModel* model) : QStyledItemDelegate(model), model_(model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        if (const std::optional<Level>& level = model_->at(index).level) {
            level->paint(*painter, option.rect.adjusted(56, 0, -8, 0));
        }
    }

private:
    BucketModel* model_;
};

} // namespace

BucketsPage::BucketsPage(Session& session, PolicyDraft& draft)
    : Page(session, "buckets", tr("Buckets")), model_(new BucketModel(this)), table_(new QTableView),
      watch_(new WatchTools(session, draft)) {
    addActions(watch_->actions());
    search_->setFixedWidth(220);
    search_->setClearButtonEnabled(true);
    for (QWidget* tool : std::initializer_list<QWidget*>{search_, edit_}) {
        tools()->addWidget(tool);
    }
    setUpTable();
    QFrame* card = frame("card");
    QVBoxLayout* layout = column(card, 8, 6);
    layout->addWidget(table_, 1);
    summary_->setContentsMargins(10, 2, 10, 2);
    layout->addWidget(summary_);
    content()->addWidget(card, 1);
    content()->addWidget(watch_);

    connect(search_, &QLineEdit::textChanged, this, &Page::viewChanged);
    connect(edit_, &QPushButton::clicked, this, &BucketsPage::editCurrent);
    connect(table_, &QTableView::activated, this, &BucketsPage::editCurrent);
    connect(watch_, &WatchTools::rulesChanged, this, &BucketsPage::rulesChanged);
    connect(watch_, &WatchTools::limitDrafted, this, &Page::limitsRequested);
}

void BucketsPage::setUpTable() {
    table_->setAccessibleName(tr("Buckets"));
    table_->setModel(model_);
    table_->setItemDelegateForColumn(BucketModel::Fill, new FillDelegate(model_));
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setShowGrid(false);
    table_->setWordWrap(false);
    table_->setTabKeyNavigation(false);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    table_->verticalHeader()->setDefaultSectionSize(34);

    QHeaderView* header = table_->horizontalHeader();
    header->setHighlightSections(false);
    header->setSortIndicator(BucketModel::Fill, Qt::AscendingOrder);
    header->setStretchLastSection(true);
    header->restoreState(QSettings().value(columnsSetting).toByteArray());
    table_->setSortingEnabled(true);
    const auto remember = [header] { QSettings().setValue(columnsSetting, header->saveState()); };
    connect(header, &QHeaderView::sortIndicatorChanged, this, remember);
    connect(header, &QHeaderView::sectionResized, this, [header, remember] {
        if (header->underMouse()) {
            remember();
        }
    });
}

// Until the user has arranged the columns, they share the width.
void BucketsPage::resizeEvent(QResizeEvent* /*event*/) {
    if (!QSettings().contains(columnsSetting)) {
        for (int section = 0; const int percent : {16, 12, 22, 11, 7, 7, 7}) {
            table_->setColumnWidth(section++, (width() - 60) * percent / 100);
        }
    }
}

void BucketsPage::describe(View& view) const {
    view.showsCharts = false;
    view.showsAllUsers = true;
    view.bucketFilter = search_->text().trimmed().toStdString();
}

void BucketsPage::present(const Snapshot& snapshot) {
    const int before = model_->rowCount({});
    model_->present(snapshot);
    // Rows never move under someone who is pointing at, has selected or has scrolled to them.
    const bool inUse = table_->underMouse() || table_->selectionModel()->hasSelection() ||
                       table_->verticalScrollBar()->value() > 0;
    if (before == 0 ||
        (!inUse && (sinceSorted_.elapsed() > resortInterval || model_->rowCount({}) != before))) {
        const QHeaderView* header = table_->horizontalHeader();
        model_->sort(header->sortIndicatorSection(), header->sortIndicatorOrder());
        sinceSorted_ = {};
    }
    edit_->setEnabled(table_->selectionModel()->hasSelection() && model_->at(table_->currentIndex()).owner);
    summary_->setText(summary(snapshot));
    const BucketRow* chosen =
        table_->selectionModel()->hasSelection() ? &model_->at(table_->currentIndex()) : nullptr;
    watch_->present(snapshot, chosen == nullptr || chosen->owner ? "" : chosen->subject.toStdString());
}

QString BucketsPage::summary(const Snapshot& snapshot) const {
    if (model_->rowCount({}) == 0) {
        return search_->text().isEmpty()
                   ? tr("There are no buckets, because no limit applies. Add one under Limits & budgets.")
                   : tr("No bucket matches the search.");
    }
    QString line =
        tr("Buckets: %1.").arg(Format::count(std::ssize(snapshot.buckets) + std::ssize(snapshot.watch.keys)));
    if (snapshot.bucketsLeftOut + snapshot.watch.leftOut > 0) {
        line +=
            tr(" %1 fuller ones are left out; search finds them.")
                .arg(Format::count(static_cast<double>(snapshot.bucketsLeftOut + snapshot.watch.leftOut)));
    }
    return line;
}

void BucketsPage::editCurrent() {
    if (const QModelIndex current = table_->currentIndex(); current.isValid()) {
        if (const std::optional<Owner> owner = model_->at(current).owner) {
            Q_EMIT limitsRequested(*owner);
        }
    }
}

} // namespace headgate::ui
