#include "ui/tables/data_table.h"

#include "ui/tables/table_export.h"

#include <QAction>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QSettings>
#include <QTimer>

namespace headgate::ui {
namespace {

/// Each column's share of the table's width, so that the user's arrangement fits a table of any size.
struct Shares {
    Shares(const DataTable& table, const QList<Column>& columns, const QString& setting) {
        const QVariantMap saved = QSettings().value(setting).toMap();
        for (int section = 0; section < columns.size(); ++section) {
            each.append(saved.value(columns[section].field, columns[section].share).toDouble());
            shown += table.isColumnHidden(section) ? 0 : each.last();
        }
    }

    QList<double> each;
    double shown = 0;
};

void saveShares(const DataTable& table, const QList<Column>& columns, const QString& setting) {
    const Shares before(table, columns, setting);
    QVariantMap shares;
    for (int section = 0; section < columns.size(); ++section) {
        shares[columns[section].field] =
            table.isColumnHidden(section)
                ? before.each[section]
                : before.shown * table.columnWidth(section) / table.horizontalHeader()->length();
    }
    QSettings().setValue(setting, shares);
}

} // namespace

DataTable::DataTable(const QString& name, const QString& title, QList<Column> columns)
    : setting_(name + "/columns"), model_(new RowModel(std::move(columns), this)),
      export_(new QAction(tr("Export the table of %1…").arg(title.toLower()), this)) {
    setAccessibleName(title);
    QTableView::setModel(model_);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(34);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(export_);

    QHeaderView* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setStretchLastSection(true);
    connect(header, &QHeaderView::sectionResized, this, [this, header] {
        const bool isDragged = header->underMouse() && header->cursor().shape() == Qt::SplitHCursor;
        if (isDragged) { // Once the last column has taken up the difference.
            QTimer::singleShot(0, this, [this] { saveShares(*this, model_->columns(), setting_); });
        }
    });
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &DataTable::selectionMoved);
    connect(export_, &QAction::triggered, this, [this] {
        pickExportFile(this, export_->text().chopped(1), [this](const QString& path) { exportTo(path); });
    });
}

void DataTable::allowSorting(int column, Qt::SortOrder order) {
    QHeaderView* header = horizontalHeader();
    header->setSectionsClickable(true);
    header->setSortIndicator(column, order);
    model_->markSorted(column, order); // The style's own arrow would cover the end of a figure's title.
    connect(header, &QHeaderView::sortIndicatorChanged, model_, &RowModel::markSorted);
    connect(header, &QHeaderView::sortIndicatorChanged, this, &DataTable::sortChanged);

    auto* next = new QAction(tr("Sort by the next column"), this);
    auto* reverse = new QAction(tr("Reverse the order"), this);
    next->setShortcut(tr("Alt+Right"));
    reverse->setShortcut(tr("Alt+Left"));
    for (QAction* action : {next, reverse}) {
        action->setShortcutContext(Qt::WidgetShortcut);
        addAction(action);
    }
    connect(next, &QAction::triggered, this, [this, header] {
        header->setSortIndicator((sortColumn() + 1) % header->count(), header->sortIndicatorOrder());
    });
    connect(reverse, &QAction::triggered, this, [this, header] {
        header->setSortIndicator(sortColumn(), sortsDown() ? Qt::AscendingOrder : Qt::DescendingOrder);
    });
}

int DataTable::sortColumn() const {
    return horizontalHeader()->sortIndicatorSection();
}

bool DataTable::sortsDown() const {
    return horizontalHeader()->sortIndicatorOrder() == Qt::DescendingOrder;
}

int DataTable::selectedRow() const {
    const QItemSelection selection = selectionModel()->selection();
    const int row = selection.isEmpty() ? -1 : selection.first().top();
    return row < model_->rows().count ? row : -1;
}

std::string DataTable::selectedId() const {
    return selectedRow() < 0 ? std::string() : std::string(model_->rows().idAt(selectedRow()));
}

bool DataTable::select(std::string_view id) {
    const int row = model_->rowOf(id);
    if (row >= 0) {
        selectRow(row);
    }
    return row >= 0;
}

std::pair<int, int> DataTable::rowsOnScreen() const {
    const int count = model_->rows().count;
    const int first = std::clamp(rowAt(0), 0, count);
    return {first,
            std::min(first + viewport()->height() / verticalHeader()->defaultSectionSize() + 2, count)};
}

bool DataTable::isInUse() const {
    return viewport()->underMouse() || selectedRow() >= 0 || verticalScrollBar()->value() > 0;
}

void DataTable::setEmptyText(const QString& words) {
    if (std::exchange(emptyText_, words) != words) {
        setAccessibleDescription(words);
        viewport()->update();
    }
}

void DataTable::exportTo(const QString& path) {
    exporting_.start([this, path, columns = model_->columns(), rows = model_->rows()] {
        const QString problem = exportTable(path, columns, rows);
        QMetaObject::invokeMethod(this, [this, problem] { Q_EMIT exported(problem); });
    });
}

void DataTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    const Shares shares(*this, model_->columns(), setting_);
    for (int section = 0; section < shares.each.size(); ++section) {
        setColumnWidth(section, static_cast<int>((width() - 12) * shares.each[section] / shares.shown));
    }
}

void DataTable::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (model_->rows().count == 0) {
        QPainter painter(viewport());
        painter.setPen(theme().dim);
        painter.drawText(viewport()->rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         emptyText_);
    }
}

} // namespace headgate::ui
