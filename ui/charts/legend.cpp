#include "ui/charts/legend.h"

#include "ui/theme/series_colors.h"
#include "ui/widgets/format.h"
#include "ui/widgets/parts.h"

#include <QPainter>

#include <algorithm>

namespace headgate::ui {
namespace {

QIcon marker(const QColor& color, bool dashed) {
    QPixmap picture(32, 32);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    if (dashed) {
        painter.drawRect(0, 14, 11, 4);
        painter.drawRect(16, 14, 11, 4);
    } else {
        painter.drawEllipse(4, 7, 18, 18);
    }
    painter.end();
    return picture;
}

} // namespace

Legend::Legend() : layout_(row({}, 6)) {
    setLayout(layout_);
    setFixedHeight(24);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void Legend::setCharts(const Charts& charts) {
    const SeriesColors colors = SeriesColors::among(charts);
    std::vector<Entry> entries;
    for (const ChartLines* lines : {&charts.requests, &charts.spend, &charts.fill}) {
        for (const ChartLine& line : *lines) {
            const auto known = std::ranges::find_if(entries, [&](const Entry& entry) {
                return entry.kind == line.kind && entry.name == line.name;
            });
            if (known == entries.end()) {
                entries.push_back({line.kind, line.name, line.note, colors.of(line), Format::line(line)});
            } else {
                known->note = line.note;
            }
        }
    }
    if (entries != entries_) {
        entries_ = std::move(entries);
        if (std::ranges::none_of(entries_, [&](const Entry& entry) {
                return std::pair(entry.kind, entry.name) == isolated_;
            })) {
            isolated_.reset();
        }
        rebuild();
    }
}

void Legend::rebuild() {
    clear(layout_);
    for (const Entry& entry : entries_) {
        const std::pair line(entry.kind, entry.name);
        QPushButton* name = button(fontMetrics().elidedText(entry.caption, Qt::ElideMiddle, 220), "quiet");
        name->setIcon(marker(entry.color, entry.kind == ChartLine::Kind::Everyone));
        name->setIconSize({14, 14});
        name->setCheckable(true);
        name->setChecked(line == isolated_);
        name->setToolTip(Format::toolTip(entry.note.empty()
                                             ? entry.caption
                                             : tr("%1\nIts fill is that of its tightest limit, now %2.")
                                                   .arg(entry.caption, text(entry.note))));
        connect(name, &QPushButton::clicked, this, [this, line, name](bool isolates) {
            isolated_ = isolates ? std::optional(line) : std::nullopt;
            for (QPushButton* other : findChildren<QPushButton*>()) {
                other->setChecked(other == name && isolates);
            }
            Q_EMIT isolationChanged();
        });
        layout_->addWidget(name);
    }
    layout_->addStretch(1);
}

ChartLines Legend::filter(const ChartLines& lines) const {
    ChartLines shown;
    std::ranges::copy_if(lines, std::back_inserter(shown), [this](const ChartLine& line) {
        return !isolated_ || std::pair(line.kind, line.name) == isolated_;
    });
    return shown;
}

} // namespace headgate::ui
