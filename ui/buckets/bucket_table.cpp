#include "ui/buckets/bucket_table.h"

#include "ui/tables/cells.h"

#include <QStyledItemDelegate>

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr Duration resortInterval = 5s;

enum class BucketField { Who, Kind, Limit, Fill, Trend, Left, Used, Held, Waiting, Outlook };

Cell cellOf(const BucketRow& row, BucketField field) {
    const auto figure = [&](const QString& words, auto quantityOf) {
        if (!row.reading) {
            return Cell{words};
        }
        const Quantity exact(std::invoke(quantityOf, *row.reading));
        return Cell{words, text(exact.decimal()), Tone::Plain, Format::exactAmount(exact)};
    };
    switch (field) {
    case BucketField::Who:
        return {row.subject};
    case BucketField::Kind:
        return {row.kind};
    case BucketField::Limit:
        return {row.limit};
    case BucketField::Fill:
        return row.level ? Cell{Format::percent(row.level->fill), row.level->fill} : unknownCell();
    case BucketField::Trend:
        return {{}, row.algorithm};
    case BucketField::Left:
        return figure(row.left, &BucketReading::remaining);
    case BucketField::Used:
        return figure(row.used, &BucketReading::used);
    case BucketField::Held:
        return figure(row.held, &BucketReading::held);
    case BucketField::Waiting:
        return {row.waiting, row.reading ? static_cast<qint64>(row.reading->waiting) : QJsonValue(),
                Tone::Near};
    case BucketField::Outlook:
        break;
    }
    return toned({row.outlook}, row.outlookTone);
}

/// Figures come in different units, so they are compared as shares of their buckets. Words have none.
std::optional<double> figureOf(const BucketRow& row, BucketField field) {
    if (field < BucketField::Fill || field == BucketField::Outlook) {
        return std::nullopt;
    }
    if (field == BucketField::Waiting) {
        return row.reading ? static_cast<double>(row.reading->waiting) : 0;
    }
    const Level level = row.level.value_or(Level{2});
    if (field == BucketField::Used) {
        return 1 - level.fill - level.held;
    }
    return field == BucketField::Held ? level.held : level.fill;
}

} // namespace

class BucketTable::Drawings : public QStyledItemDelegate {
public:
    explicit Drawings(BucketTable* table) : QStyledItemDelegate(table), table_(table) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const BucketRow& row = table_->rows_->at(static_cast<std::size_t>(index.row()));
        if (row.level && index.column() == static_cast<int>(BucketField::Fill)) {
            row.level->paint(*painter, option.rect.adjusted(52, 0, -8, 0));
        } else if (index.column() == static_cast<int>(BucketField::Trend)) {
            table_->sparklines_.paint(*painter, option.rect.adjusted(8, 8, -8, -8), row.id);
        }
    }

private:
    BucketTable* table_;
};

BucketTable::BucketTable()
    : DataTable("buckets", tr("Buckets"),
                {{tr("Who"), "subject", 15},
                 {tr("Kind"), "kind", 10},
                 {tr("Limit"), "limit", 24},
                 {tr("Fill"), "fill", 11, false, 76},
                 {tr("Trend"), "algorithm", 7, false, 48},
                 {tr("Left"), "remaining", 9, true},
                 {tr("Used"), "used", 9, true},
                 {tr("Held"), "held", 7, true},
                 {tr("Waiting"), "waiting", 10, true},
                 {tr("Outlook"), "outlook", 18}}) {
    setItemDelegate(new Drawings(this));
    allowSorting(static_cast<int>(BucketField::Fill), Qt::AscendingOrder);
    connect(this, &DataTable::sortChanged, this, [this] { arrange(*rows_, true); });
}

const BucketRow* BucketTable::selectedBucket() const {
    return selectedRow() < 0 ? nullptr : &rows_->at(static_cast<std::size_t>(selectedRow()));
}

void BucketTable::present(const Status& status, const BucketList& buckets) {
    std::vector<BucketRow> fresh;
    for (const BucketStatus& bucket : buckets.own) {
        fresh.push_back(BucketRow::of(bucket, status));
    }
    for (const WatchedKey& key : buckets.watched) {
        fresh.push_back(BucketRow::of(key));
    }
    sparklines_.note(fresh);
    QHash<QString, qsizetype> places;
    for (const BucketRow& row : *rows_) {
        places.insert(row.id, places.size());
    }
    std::ranges::stable_sort(fresh, {},
                             [&](const BucketRow& row) { return places.value(row.id, places.size()); });
    const bool isDue = sinceSorted_.elapsed() > resortInterval || fresh.size() != rows_->size();
    arrange(std::move(fresh), rows_->empty() || (isDue && !isInUse()));
}

void BucketTable::arrange(std::vector<BucketRow> rows, bool sorts) {
    if (sorts) {
        const auto field = static_cast<BucketField>(sortColumn());
        std::ranges::stable_sort(rows, [field, down = sortsDown()](const BucketRow& one,
                                                                   const BucketRow& other) {
            const auto& [first, second] = down ? std::tie(other, one) : std::tie(one, other);
            return figureOf(first, field)
                       ? figureOf(first, field) < figureOf(second, field)
                       : cellOf(first, field).text.compare(cellOf(second, field).text, Qt::CaseInsensitive) <
                             0;
        });
        sinceSorted_ = {};
    }
    auto ids = std::make_shared<std::vector<std::string>>();
    for (const BucketRow& row : rows) {
        ids->push_back(row.id.toStdString());
    }
    rows_ = std::make_shared<const std::vector<BucketRow>>(std::move(rows));
    rowModel().setRows({static_cast<int>(ids->size()),
                        [ids](int row) -> std::string_view { return ids->at(static_cast<std::size_t>(row)); },
                        [shown = rows_](int row, int column) {
                            return cellOf(shown->at(static_cast<std::size_t>(row)),
                                          static_cast<BucketField>(column));
                        }});
}

} // namespace headgate::ui
