#pragma once

#include "ui/buckets/bucket_row.h"

#include <QAbstractTableModel>

namespace headgate::ui {

/// Every bucket of a snapshot. New figures never move a row; only sorting does.
class BucketModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { Who, Kind, LimitColumn, Fill, Left, Used, Held, Outlook, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void present(const Snapshot& snapshot);
    const BucketRow& at(const QModelIndex& index) const {
        return rows_[static_cast<std::size_t>(index.row())];
    }

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    std::vector<BucketRow> rows_;
};

} // namespace headgate::ui
