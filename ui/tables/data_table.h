#pragma once

#include "ui/tables/row_model.h"

#include <QTableView>
#include <QThreadPool>

namespace headgate::ui {

/// A live table with fixed row heights, which exports itself. Its columns share the width by need, until the
/// user arranges them.
class DataTable : public QTableView {
    Q_OBJECT

public:
    /// `name` is what its columns are remembered under.
    DataTable(const QString& name, const QString& title, QList<Column> columns);

    RowModel& rowModel() const { return *model_; }
    QAction* exportAction() const { return export_; }

    /// Shows a sort indicator, and from then on emits sortChanged. Its owner does the sorting.
    void allowSorting(int column, Qt::SortOrder order);
    int sortColumn() const;
    bool sortsDown() const;

    /// -1 if there is none.
    int selectedRow() const;
    std::string selectedId() const;

    /// Returns whether there is such a row.
    bool select(std::string_view id);

    /// The first row on screen, and the one after the last.
    std::pair<int, int> rowsOnScreen() const;

    /// Whether someone is pointing at, has selected or has scrolled to rows, which must then not move.
    bool isInUse() const;

    /// Is shown while there are no rows.
    void setEmptyText(const QString& words);

    void exportTo(const QString& path);

Q_SIGNALS:
    void sortChanged();
    void selectionMoved();
    void exported(const QString& problem);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    /// Notes what the rows on screen need. Needs only grow, so that columns hold still under live updates.
    /// Returns whether the columns must be fitted again.
    bool measureColumns();
    void fitColumns();
    void saveArrangement();

    QString setting_;
    RowModel* model_;
    QAction* export_;
    QString emptyText_;
    QList<int> needed_;     ///< By column, in pixels; 0 for a hidden one.
    QThreadPool exporting_; ///< Waits for its work when it goes.
};

} // namespace headgate::ui
