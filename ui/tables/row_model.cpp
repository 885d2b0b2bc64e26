#include "ui/tables/row_model.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

int RowModel::rowOf(std::string_view id) const {
    for (int row = 0; row < rows_.count; ++row) {
        if (rows_.idAt(row) == id) {
            return row;
        }
    }
    return -1;
}

void RowModel::markSorted(int column, Qt::SortOrder order) {
    sortedBy_ = column;
    order_ = order;
    Q_EMIT headerDataChanged(Qt::Horizontal, 0, columnCount({}) - 1);
}

void RowModel::renameColumn(int column, const QString& title) {
    columns_[column].title = title;
    Q_EMIT headerDataChanged(Qt::Horizontal, column, column);
}

void RowModel::setRows(Rows rows) {
    if (rows.count > count_) {
        beginInsertRows({}, count_, rows.count - 1);
        count_ = rows.count;
        endInsertRows();
    }
    Q_EMIT layoutAboutToBeChanged();
    std::swap(rows_, rows);
    std::map<int, int> moves;
    for (const QModelIndex& followed : persistentIndexList()) {
        const int from = followed.row();
        const auto [move, isNew] = moves.try_emplace(from, from);
        if (isNew && from < rows.count && (from >= rows_.count || rows_.idAt(from) != rows.idAt(from))) {
            move->second = rowOf(rows.idAt(from));
        }
    }
    QModelIndexList moved;
    for (const QModelIndex& followed : persistentIndexList()) {
        moved.append(index(moves[followed.row()], followed.column()));
    }
    changePersistentIndexList(persistentIndexList(), moved);
    Q_EMIT layoutChanged();
    if (rows_.count < count_) {
        beginRemoveRows({}, rows_.count, count_ - 1);
        count_ = rows_.count;
        endRemoveRows();
    }
}

int RowModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant RowModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || index.row() >= rows_.count) {
        return {};
    }
    const auto cell = [&] { return rows_.cellAt(index.row(), index.column()); };
    switch (role) {
    case Qt::DisplayRole:
        return cell().text;
    case Qt::ToolTipRole: {
        const Cell shown = cell();
        return Format::toolTip(shown.tip.isEmpty() ? shown.text : shown.tip);
    }
    case Qt::TextAlignmentRole:
        return headerData(index.column(), Qt::Horizontal, role);
    case Qt::ForegroundRole:
        return cell().tone == Tone::Plain ? theme().text : theme().of(cell().tone);
    default:
        return {};
    }
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) {
        return {};
    }
    if (role == Qt::TextAlignmentRole) {
        return ((columns_.at(section).isFigure ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
    }
    const QString arrow = order_ == Qt::AscendingOrder ? QStringLiteral(" ↑") : QStringLiteral(" ↓");
    return role == Qt::DisplayRole ? columns_.at(section).title + (section == sortedBy_ ? arrow : QString())
                                   : QVariant();
}

} // namespace headgate::ui
