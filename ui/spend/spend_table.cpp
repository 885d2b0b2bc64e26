#include "ui/spend/spend_table.h"

#include "ui/spend/spend_words.h"
#include "ui/tables/cells.h"
#include "ui/widgets/gauge.h"
#include "ui/widgets/tile.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include <ranges>

namespace headgate::ui {
namespace {

enum class SpendField { Name, Spent, Change, Trend, Budget, Forecast, Calls, Tokens, Cached };

constexpr int chevronRoom = 24;
constexpr int nameIndent = 38;
constexpr int childIndent = 16;
constexpr int trendWidth = 86;
constexpr int budgetGaugeWidth = 64;
constexpr int drawingMargin = 9;

double cachedShareOf(const Totals& totals) {
    return totals.input > 0 ? static_cast<double>(totals.cached) / static_cast<double>(totals.input) : 0;
}

Cell spentCell(const Totals& totals) {
    Cell cell = moneyCell(totals.spent);
    for (const auto& [amount, words] : {std::pair(totals.fees, SpendTable::tr("%1 in fees")),
                                        std::pair(totals.estimated, SpendTable::tr("%1 estimated")),
                                        std::pair(totals.unconfirmed, SpendTable::tr("%1 unconfirmed"))}) {
        cell.tip += amount > Money() ? '\n' + words.arg(Format::money(amount)) : QString();
    }
    return cell;
}

Cell changeCell(const SpendRow& row, const SpendReport& report) {
    if (!row.earlier || report.total.earlier->requests == 0) {
        return unknownCell();
    }
    const double before = row.earlier->spent.dollars();
    const double after = row.compared.spent.dollars();
    return {SpendWords::change(before, after), text(row.change()->decimal()), toneOfChange(before, after),
            SpendTable::tr("%1, from %2 to %3")
                .arg(Format::moneyChange(*row.change()), Format::money(row.earlier->spent),
                     Format::money(row.compared.spent))};
}

Cell budgetCell(const SpendRow& row, const SpendReport& report) {
    if (!row.budget) {
        return {{}, QJsonValue()};
    }
    const BucketReading& budget = row.budget->reading;
    const QString words = isForPeriod(budget.limit, report)
                              ? SpendTable::tr("%1 of %2")
                              : SpendTable::tr("%1 of %2 a %3").replace("%3", text(budget.limit.per.text()));
    return {words.arg(Format::amount(budget.remaining()), Format::exactAmount(budget.capacity)),
            text(budget.remaining().decimal()), Tone::Plain, text(budget.title())};
}

Cell forecastCell(const SpendRow& row, const Status& status) {
    Cell cell = unknownCell();
    cell.tip = row.isRest ? QString() : SpendTable::tr("Too little history");
    if (row.forecast) {
        cell = {SpendWords::forecast(row.forecast->expected), text(row.forecast->expected.decimal())};
        if (const auto& range = row.forecast->range) {
            cell.tip =
                SpendTable::tr("%1, and nine times in ten from %2 to %3")
                    .arg(cell.text, SpendWords::forecast(range->first), SpendWords::forecast(range->second));
        }
    }
    if (const QString words = row.budget ? SpendWords::runningOut(*row.budget, status) : QString();
        !words.isEmpty()) {
        cell.text = words;
        cell.tone = row.budget->runsOutAt ? Tone::Near : Tone::Over;
    }
    return cell;
}

Cell spendCell(const SpendRow& row, SpendField field, const SpendReport& report, const Status& status) {
    switch (field) {
    case SpendField::Spent:
        return spentCell(row.totals);
    case SpendField::Change:
        return changeCell(row, report);
    case SpendField::Budget:
        return budgetCell(row, report);
    case SpendField::Forecast:
        return forecastCell(row, status);
    case SpendField::Calls:
        return countCell(row.totals.requests);
    case SpendField::Tokens:
        return countCell(row.totals.tokens());
    case SpendField::Cached:
        return {Format::percent(cachedShareOf(row.totals)), cachedShareOf(row.totals)};
    default:
        return {{}, QJsonValue()};
    }
}

double rankOf(const SpendRow& row, SpendField field) {
    switch (field) {
    case SpendField::Change:
        return row.change().value_or(Money()).dollars();
    case SpendField::Budget:
        return row.budget ? -row.budget->reading.fill() : -2;
    case SpendField::Forecast:
        return row.forecast ? row.forecast->expected.dollars() : 0;
    case SpendField::Calls:
        return static_cast<double>(row.totals.requests);
    case SpendField::Tokens:
        return static_cast<double>(row.totals.tokens());
    case SpendField::Cached:
        return cachedShareOf(row.totals);
    default:
        return row.totals.spent.dollars();
    }
}

/// The row for the rest stays last.
std::vector<const SpendRow*> sortedRows(const std::vector<SpendRow>& rows, SpendField field, bool isDown) {
    std::vector<const SpendRow*> sorted;
    for (const SpendRow& row : rows) {
        sorted.push_back(&row);
    }
    std::ranges::stable_sort(sorted, [&](const SpendRow* one, const SpendRow* other) {
        if (one->isRest || other->isRest) {
            return other->isRest && !one->isRest;
        }
        const auto& [lower, higher] = isDown ? std::pair(other, one) : std::pair(one, other);
        return field == SpendField::Name ? lower->label < higher->label
                                         : rankOf(*lower, field) < rankOf(*higher, field);
    });
    return sorted;
}

} // namespace

struct SpendTable::Shown {
    std::string id;
    const SpendRow* row = nullptr;
    const SpendRow* parent = nullptr;
    QColor color;
    bool isOpen = false;
};

class SpendTable::Drawings : public QStyledItemDelegate {
public:
    explicit Drawings(SpendTable* table) : QStyledItemDelegate(table), table_(table) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const auto field = static_cast<SpendField>(index.column());
        const bool isOwn =
            field == SpendField::Name || field == SpendField::Trend || field == SpendField::Budget;
        if (!isOwn || std::cmp_greater_equal(index.row(), table_->shown_->size())) {
            QStyledItemDelegate::paint(painter, option, index);
            return;
        }
        table_->style()->drawControl(QStyle::CE_ItemViewItem, &option, painter, table_);
        const Shown& shown = table_->shown_->at(static_cast<std::size_t>(index.row()));
        QRect place = option.rect.adjusted(drawingMargin, 0, -drawingMargin, 0);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        if (field == SpendField::Trend) {
            paintTrend(*painter, QRectF(place.left(), place.top() + 8, trendWidth, place.height() - 16),
                       trendOf(*shown.row), shown.color);
        } else if (field == SpendField::Name) {
            paintMarks(*painter, place, shown);
            place.setLeft(place.left() + nameIndent + (shown.parent != nullptr ? childIndent : 0));
        } else if (shown.row->budget) {
            Level::of(*shown.row->budget)
                .paint(*painter, QRectF(place.topLeft(), QSizeF(budgetGaugeWidth, place.height())));
            place.setLeft(place.left() + budgetGaugeWidth + drawingMargin);
        }
        painter->setPen(field == SpendField::Name && !shown.row->isRest ? theme().text : theme().dim);
        painter->drawText(place, Qt::AlignVCenter | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(index.data().toString(), Qt::ElideMiddle,
                                                        place.width() + drawingMargin));
        painter->restore();
    }

private:
    /// A bar that is not over would look like a fall.
    std::vector<double> trendOf(const SpendRow& row) const {
        std::vector<double> values;
        for (const auto& [bar, spent] : std::views::zip(table_->report_->bars, row.bars)) {
            if (bar.to <= table_->report_->at) {
                values.push_back(spent.dollars());
            }
        }
        return values;
    }

    static void paintMarks(QPainter& painter, const QRectF& place, const Shown& shown) {
        const QPointF chevron(place.left() + 5, place.center().y());
        if (!shown.row->rows.empty()) {
            const QPolygonF points =
                shown.isOpen ? QPolygonF{{-4, -2}, {0, 2}, {4, -2}} : QPolygonF{{-2, -4}, {2, 0}, {-2, 4}};
            painter.setPen(QPen(theme().dim, 1.5));
            painter.drawPolyline(points.translated(chevron));
        }
        if (shown.parent == nullptr) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(shown.color);
            painter.drawEllipse(QPointF(place.left() + chevronRoom + 1, place.center().y()), 4, 4);
        }
    }

    SpendTable* table_;
};

SpendTable::SpendTable()
    : DataTable("spend", tr("Spend"),
                {{tr("Name"), "name", 30, false, nameIndent + childIndent},
                 {tr("Spent"), "usd", 8, true},
                 {tr("Change"), "change_usd", 8, true},
                 {tr("Trend"), "trend", 8, false, trendWidth},
                 {tr("Budget left"), "budget_left_usd", 8, false, budgetGaugeWidth + drawingMargin},
                 {tr("Forecast"), "forecast_usd", 8, true},
                 {tr("Calls"), "requests", 8, true},
                 {tr("Tokens"), "tokens", 8, true},
                 {tr("Cached"), "cached_share", 8, true}}),
      shown_(std::make_shared<std::vector<Shown>>()) {
    setItemDelegate(new Drawings(this));
    allowSorting(static_cast<int>(SpendField::Spent), Qt::DescendingOrder);
    connect(this, &DataTable::sortChanged, this, &SpendTable::arrange);
}

void SpendTable::present(const SpendReportPtr& report, const StatusPtr& status) {
    if (report && report_ && report->query.by.front() != report_->query.by.front()) {
        open_.clear();
    }
    report_ = report;
    status_ = status;
    if (report) {
        QString title = SpendWords::grouping(report->query.by);
        title.front() = title.front().toUpper();
        rowModel().renameColumn(static_cast<int>(SpendField::Name), title);
        const auto hasBudget = [](const SpendRow& row) { return row.budget.has_value(); };
        setColumnHidden(static_cast<int>(SpendField::Budget),
                        std::ranges::none_of(report->total.rows, [&](const SpendRow& row) {
                            return hasBudget(row) || std::ranges::any_of(row.rows, hasBudget);
                        }));
        setColumnHidden(static_cast<int>(SpendField::Forecast), report->isOver());
    }
    const bool isWhole = report && report->stage == SpendReport::Stage::Whole;
    const QString none =
        isWhole && !report->query.filters.empty()
            ? tr("No call of this period passes the filters. Remove one, or choose another period.")
            : tr("No calls were made in this period.");
    setEmptyText(isWhole ? none : QString());
    arrange();
}

void SpendTable::arrange() {
    auto shown = std::make_shared<std::vector<Shown>>();
    if (report_) {
        const auto field = static_cast<SpendField>(sortColumn());
        const std::vector<QColor> colors = colorsOfRows(*report_);
        const auto idOf = [](const SpendRow& row) { return row.isRest ? "+" : '=' + row.name; };
        for (const SpendRow* row : sortedRows(report_->total.rows, field, sortsDown())) {
            const std::string id = idOf(*row);
            const bool isOpen = open_.contains(id);
            shown->emplace_back(id, row, nullptr,
                                colors[static_cast<std::size_t>(row - report_->total.rows.data())], isOpen);
            for (const SpendRow* child :
                 isOpen ? sortedRows(row->rows, field, sortsDown()) : std::vector<const SpendRow*>()) {
                shown->emplace_back(id + '\t' + idOf(*child), child, row, theme().dim);
            }
        }
    }
    shown_ = shown;
    rowModel().setRows(
        {static_cast<int>(shown->size()),
         [shown](int row) -> std::string_view { return shown->at(static_cast<std::size_t>(row)).id; },
         [shown, report = report_, status = status_](int row, int column) {
             const Shown& line = shown->at(static_cast<std::size_t>(row));
             const QString label = text(line.row->label);
             if (static_cast<SpendField>(column) == SpendField::Name) {
                 return Cell{label,
                             line.parent != nullptr ? text(line.parent->label) + " / " + label : label};
             }
             return spendCell(*line.row, static_cast<SpendField>(column), *report, *status);
         }});
}

SpendFilters SpendTable::selectedFilters() const {
    SpendFilters filters;
    if (selectedRow() >= 0) {
        const Shown& line = shown_->at(static_cast<std::size_t>(selectedRow()));
        const std::vector<Dimension>& by = report_->query.by;
        if (line.parent != nullptr) {
            filters[by.front()] = line.parent->name;
        }
        if (!line.row->isRest) {
            filters[line.parent != nullptr ? by.back() : by.front()] = line.row->name;
        }
    }
    return filters;
}

void SpendTable::setOpen(int row, bool isOpen) {
    if (row < 0 || shown_->at(static_cast<std::size_t>(row)).row->rows.empty()) {
        return;
    }
    const std::string& id = shown_->at(static_cast<std::size_t>(row)).id;
    if (isOpen) {
        open_.insert(id);
    } else {
        open_.erase(id);
    }
    arrange();
}

void SpendTable::keyPressEvent(QKeyEvent* event) {
    if (event->modifiers() == Qt::NoModifier &&
        (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)) {
        setOpen(selectedRow(), event->key() == Qt::Key_Right);
    } else {
        DataTable::keyPressEvent(event);
    }
}

// A click opens a row, and only one on its chevron closes it, so that an open row can be selected.
void SpendTable::mousePressEvent(QMouseEvent* event) {
    DataTable::mousePressEvent(event);
    const QModelIndex index = indexAt(event->pos());
    if (event->button() == Qt::LeftButton && index.isValid() &&
        index.column() == static_cast<int>(SpendField::Name)) {
        const bool isOnChevron = event->pos().x() < visualRect(index).left() + drawingMargin + chevronRoom;
        setOpen(index.row(), !isOnChevron || !shown_->at(static_cast<std::size_t>(index.row())).isOpen);
    }
}

} // namespace headgate::ui
