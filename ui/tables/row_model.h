#pragma once

#include "ui/theme/theme.h"

#include <QAbstractTableModel>
#include <QJsonValue>

#include <functional>

namespace headgate::ui {

struct Column {
    QString title;
    QString field;         ///< Its name in an export.
    int share = 10;        ///< Of the width that the columns' contents leave over.
    bool isFigure = false; ///< A figure is set to the right, and never cut.
    int drawingWidth = 0;  ///< In pixels, for what a delegate draws beside the text.
};

struct Cell {
    QString text;
    QJsonValue exact = text; ///< For an export.
    Tone tone = Tone::Plain;
    QString tip; ///< Takes the place of the text in the tool tip.
};

/// Rows that are worked out when they are shown, from data that does not change.
struct Rows {
    int count = 0;
    std::function<std::string_view(int row)> idAt;
    std::function<Cell(int row, int column)> cellAt;
};

/// A table whose selection follows its rows' ids when they move.
class RowModel : public QAbstractTableModel {
    Q_OBJECT

public:
    RowModel(QList<Column> columns, QObject* parent)
        : QAbstractTableModel(parent), columns_(std::move(columns)) {}

    const QList<Column>& columns() const { return columns_; }
    const Rows& rows() const { return rows_; }

    void setRows(Rows rows);
    void renameColumn(int column, const QString& title);

    /// Shows an arrow in that column's title.
    void markSorted(int column, Qt::SortOrder order);

    /// -1 if there is none.
    int rowOf(std::string_view id) const;

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : count_; }
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QList<Column> columns_;
    int sortedBy_ = -1;
    Qt::SortOrder order_ = Qt::AscendingOrder;
    Rows rows_;
    int count_ = 0; ///< Differs from the rows' own only while they are being replaced.
};

} // namespace headgate::ui
