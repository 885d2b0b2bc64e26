#include "ui/buckets/bucket_model.h"

#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {
namespace {

QString cellOf(const BucketRow& row, int column) {
    const std::array<const QString*, BucketModel::ColumnCount> cells{
        &row.subject, &row.kind, &row.limit, nullptr, &row.left, &row.used, &row.held, &row.outlook};
    const QString* cell = cells.at(static_cast<std::size_t>(column));
    if (cell == nullptr) {
        return row.level ? Format::percent(row.level->fill) : Format::unknown();
    }
    return *cell;
}

bool isFigure(int column) {
    return column >= BucketModel::Left && column <= BucketModel::Held;
}

/// Figures come in different units, so they are compared as shares of their buckets.
double shareOf(const BucketRow& row, int column) {
    if (!row.level) {
        return 2;
    }
    if (column == BucketModel::Used) {
        return 1 - row.level->fill - row.level->held;
    }
    return column == BucketModel::Held ? row.level->held : row.level->fill;
}

} // namespace

void BucketModel::present(const Snapshot& snapshot) {
    std::vector<BucketRow> fresh;
    for (const BucketStatus& bucket : snapshot.buckets) {
        fresh.push_back(BucketRow::of(bucket, snapshot));
    }
    for (const WatchedKey& key : snapshot.watch.keys) {
        fresh.push_back(BucketRow::of(key));
    }
    QHash<QString, BucketRow*> unplaced;
    for (BucketRow& row : fresh) {
        unplaced[row.id] = &row;
    }

    for (int end = rowCount({}); end > 0;) {
        int first = end;
        while (first > 0 && !unplaced.contains(rows_[static_cast<std::size_t>(first - 1)].id)) {
            --first;
        }
        if (first < end) {
            beginRemoveRows({}, first, end - 1);
            rows_.erase(rows_.begin() + first, rows_.begin() + end);
            endRemoveRows();
        }
        end = first - 1;
    }
    for (BucketRow& row : rows_) {
        row = *unplaced.take(row.id);
    }
    if (!rows_.empty()) {
        Q_EMIT dataChanged(index(0, 0), index(rowCount({}) - 1, ColumnCount - 1));
    }
    if (!unplaced.isEmpty()) {
        beginInsertRows({}, rowCount({}), rowCount({}) + static_cast<int>(unplaced.size()) - 1);
        std::ranges::copy_if(fresh, std::back_inserter(rows_),
                             [&](const BucketRow& row) { return unplaced.remove(row.id); });
        endInsertRows();
    }
}

int BucketModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int BucketModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant BucketModel::data(const QModelIndex& index, int role) const {
    const BucketRow& row = at(index);
    const int column = index.column();
    switch (role) {
    case Qt::DisplayRole:
        return cellOf(row, column);
    case Qt::ToolTipRole:
        return Format::toolTip(column == LimitColumn ? row.limit + ", " + row.algorithm
                                                     : cellOf(row, column));
    case Qt::TextAlignmentRole:
        return headerData(column, Qt::Horizontal, role);
    case Qt::ForegroundRole:
        if (column == Outlook && row.outlookTone != Tone::Plain) {
            return theme().of(row.outlookTone);
        }
        return column == Who || column == LimitColumn || column == Left ? theme().text : theme().dim;
    default:
        return {};
    }
}

QVariant BucketModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole) {
        return ((isFigure(section) ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter).toInt();
    }
    if (role != Qt::DisplayRole || orientation != Qt::Horizontal) {
        return {};
    }
    return QStringList{tr("Who"),  tr("Kind"), tr("Limit"), tr("Fill"),
                       tr("Left"), tr("Used"), tr("Held"),  tr("Outlook")}
        .value(section);
}

void BucketModel::sort(int column, Qt::SortOrder order) {
    Q_EMIT layoutAboutToBeChanged();
    const QModelIndexList followed = persistentIndexList();
    QStringList followedIds;
    for (const QModelIndex& each : followed) {
        followedIds.append(at(each).id);
    }
    std::ranges::stable_sort(rows_, [&](const BucketRow& one, const BucketRow& other) {
        const auto& [first, second] =
            order == Qt::AscendingOrder ? std::tie(one, other) : std::tie(other, one);
        return column == Fill || isFigure(column)
                   ? shareOf(first, column) < shareOf(second, column)
                   : cellOf(first, column).compare(cellOf(second, column), Qt::CaseInsensitive) < 0;
    });
    for (qsizetype each = 0; each < followed.size(); ++each) {
        const auto row = std::ranges::find(rows_, followedIds[each], &BucketRow::id) - rows_.begin();
        changePersistentIndex(followed[each], index(static_cast<int>(row), followed[each].column()));
    }
    Q_EMIT layoutChanged();
}

} // namespace headgate::ui
