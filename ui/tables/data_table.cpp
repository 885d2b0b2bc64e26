#include "ui/tables/data_table.h"

#include "ui/tables/column_widths.h"
#include "ui/tables/table_export.h"
#include "ui/widgets/confirmation.h"
#include "ui/widgets/parts.h"

#include <QAction>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QSettings>
#include <QTimer>

namespace headgate::ui {
namespace {

constexpr int cellPadding = 20;
constexpr int narrowestText = 84;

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
    setTextElideMode(Qt::ElideMiddle); // Names often differ only at their ends.
    setHorizontalScrollMode(ScrollPerPixel);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(34);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(withIcon(export_, Icon::Export));

    QHeaderView* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setStretchLastSection(true);
    connect(header, &QHeaderView::sectionResized, this, [this, header] {
        const bool isDragged = header->underMouse() && header->cursor().shape() == Qt::SplitHCursor;
        if (isDragged) { // Once the last column has taken up the difference.
            QTimer::singleShot(0, this, &DataTable::saveArrangement);
        }
    });
    const auto follow = [this] {
        if (isVisible() && measureColumns()) {
            fitColumns();
        }
    };
    connect(model_, &RowModel::layoutChanged, this, follow);
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, follow);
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
        QMetaObject::invokeMethod(
            this, [this, path, problem] { Q_EMIT exported(confirmSaved(this, path, problem)); });
    });
}

bool DataTable::measureColumns() {
    const QList<Column>& columns = model_->columns();
    const auto [first, end] = rowsOnScreen();
    const QFontMetrics metrics = fontMetrics();
    needed_.resize(columns.size());
    bool isStale = false;
    for (int section = 0; section < columns.size(); ++section) {
        int need = 0;
        if (!isColumnHidden(section)) {
            need = std::max(needed_[section], horizontalHeader()->sectionSizeHint(section));
            for (int row = first; row < end; ++row) {
                need = std::max(need, metrics.horizontalAdvance(model_->rows().cellAt(row, section).text) +
                                          cellPadding + columns[section].drawingWidth);
            }
        }
        const int before = std::exchange(needed_[section], need);
        isStale = isStale || (need != before && (need == 0 || before == 0 || need > columnWidth(section)));
    }
    return isStale;
}

// An arrangement is kept as shares of the width, so that it fits a table of any size.
void DataTable::fitColumns() {
    const QList<Column>& columns = model_->columns();
    const QVariantMap arranged = QSettings().value(setting_).toMap();
    QList<ColumnNeed> needs(columns.size());
    double allShares = 0;
    for (int section = 0; section < columns.size(); ++section) {
        allShares += isColumnHidden(section) ? 0 : arranged.value(columns[section].field).toDouble();
    }
    const int room = viewport()->width();
    for (int section = 0; section < columns.size(); ++section) {
        const Column& column = columns[section];
        const int need = needed_[section];
        const int title = horizontalHeader()->sectionSizeHint(section);
        const bool isRigid = column.isFigure || column.drawingWidth > 0;
        const double share = arranged.value(column.field).toDouble();
        if (!isColumnHidden(section)) {
            needs[section] = {isRigid ? need : std::max(title, std::min(need, narrowestText)),
                              share > 0 ? static_cast<int>(room * share / allShares) : need, column.share};
        }
    }
    const QList<int> widths = shareWidth(needs, room);
    horizontalHeader()->setStretchLastSection(false); // Or the last column would keep its former width.
    for (int section = 0; section < columns.size(); ++section) {
        setColumnWidth(section, widths[section]);
    }
    horizontalHeader()->setStretchLastSection(true);
}

void DataTable::saveArrangement() {
    QVariantMap shares = QSettings().value(setting_).toMap();
    for (int section = 0; const Column& column : model_->columns()) {
        if (!isColumnHidden(section)) {
            shares[column.field] = 100.0 * columnWidth(section) / horizontalHeader()->length();
        }
        ++section;
    }
    QSettings().setValue(setting_, shares);
}

void DataTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    needed_.clear();
    measureColumns();
    fitColumns();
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
