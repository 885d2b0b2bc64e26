#include "ui/billing/statement_pages.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>

namespace headgate::ui {
namespace {

using PaperLine = StatementSheet::Line;

constexpr int paperMargin = 200;
constexpr int paperWidth = StatementPages::size.width() - 2 * paperMargin;
constexpr int paperBottom = StatementPages::size.height() - paperMargin - 60;
constexpr int notesTop = paperMargin + 230;
constexpr std::array figureWidths{250, 350, 330, 330};

// Paper is white in either theme.
constexpr QColor inkColor(0x1a, 0x1d, 0x23);
constexpr QColor paleInkColor(0x5f, 0x66, 0x72);
constexpr QColor ruleColor(0xd9, 0xdc, 0xe1);

QFont paperFont(int pixels, QFont::Weight weight = QFont::Normal) {
    QFont font("Inter");
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

int heightOnPaper(PaperLine::Kind kind) {
    constexpr std::array heights{150, 74, 56, 96};
    return heights.at(static_cast<std::size_t>(kind));
}

void writeOnPaper(QPainter& painter, const QRect& place, Qt::Alignment side, const QString& words) {
    painter.drawText(place, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(words, Qt::ElideMiddle, place.width()));
}

/// Returns its bottom.
int paintPaperLine(QPainter& painter, const PaperLine& line, int top) {
    using enum PaperLine::Kind;
    const int bottom = top + heightOnPaper(line.kind);
    const bool isStrong = line.kind == Party || line.kind == Total;
    if (isStrong) {
        painter.fillRect(paperMargin, top + 8, paperWidth, line.kind == Total ? 4 : 2,
                         line.kind == Total ? inkColor : ruleColor);
    }
    painter.setFont(paperFont(isStrong ? 36 : 32, isStrong ? QFont::DemiBold : QFont::Normal));
    painter.setPen(isStrong ? inkColor : paleInkColor);
    QRect rest(paperMargin, bottom - 56, paperWidth, 56);
    for (auto figure = std::ssize(figureWidths); figure > 0; --figure) {
        painter.drawText(rest, Qt::AlignRight | Qt::AlignVCenter, line.cells.value(figure));
        rest.setRight(rest.right() - figureWidths.at(static_cast<std::size_t>(figure - 1)));
    }
    writeOnPaper(painter, rest.adjusted(line.kind == Model ? 40 : 0, 0, 0, 0), Qt::AlignLeft,
                 line.cells.value(0));
    return bottom;
}

} // namespace

StatementPages::StatementPages(StatementSheet sheet)
    : sheet_(std::move(sheet)),
      tableTop_(notesTop + QFontMetrics(paperFont(32))
                               .boundingRect(0, 0, paperWidth, 0, Qt::TextWordWrap, sheet_.notes.join('\n'))
                               .height()),
      firstLines_{0} {
    using enum PaperLine::Kind;
    int top = tableTop_;
    for (qsizetype index = 0; index < sheet_.lines.size(); ++index) {
        const PaperLine::Kind kind = sheet_.lines[index].kind;
        // Neither a heading nor a party's name is left alone at the foot of a page.
        const int following = kind == Heading ? heightOnPaper(Party) + heightOnPaper(Model)
                                              : heightOnPaper(Model) * static_cast<int>(kind == Party);
        if (top + heightOnPaper(kind) + following > paperBottom) {
            firstLines_.push_back(index);
            top = paperMargin + heightOnPaper(Heading);
        }
        top += heightOnPaper(kind);
    }
    firstLines_.push_back(sheet_.lines.size());
}

void StatementPages::paintHead(QPainter& painter) const {
    const QRect first(paperMargin, paperMargin, paperWidth, 110);
    const QRect second = first.translated(0, 90);
    painter.setPen(inkColor);
    painter.setFont(paperFont(76, QFont::DemiBold));
    writeOnPaper(painter, first, Qt::AlignRight, sheet_.total);
    writeOnPaper(painter,
                 first.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(sheet_.total) - 80, 0),
                 Qt::AlignLeft, sheet_.title);
    painter.setFont(paperFont(44));
    writeOnPaper(painter, second, Qt::AlignLeft, sheet_.period);
    painter.setPen(paleInkColor);
    painter.setFont(paperFont(32));
    writeOnPaper(painter, second, Qt::AlignRight, QObject::tr("Total charged"));
    painter.drawText(QRect(paperMargin, notesTop, paperWidth, paperBottom), Qt::TextWordWrap,
                     sheet_.notes.join('\n'));
}

void StatementPages::paint(QPainter& painter, int page) const {
    const qsizetype first = firstLines_.at(static_cast<std::size_t>(page));
    const qsizetype end = firstLines_.at(static_cast<std::size_t>(page) + 1);
    int top = page == 0 ? tableTop_ : paperMargin;
    if (page == 0) {
        paintHead(painter);
    } else {
        qsizetype heading = first;
        while (heading > 0 && sheet_.lines[heading].kind != PaperLine::Kind::Heading) {
            --heading;
        }
        top = heading == first ? top : paintPaperLine(painter, sheet_.lines[heading], top);
    }
    for (qsizetype index = first; index < end; ++index) {
        top = paintPaperLine(painter, sheet_.lines[index], top);
    }
    const QRect foot(paperMargin, paperBottom + 50, paperWidth, 56);
    painter.setPen(paleInkColor);
    painter.setFont(paperFont(28));
    writeOnPaper(painter, foot.adjusted(0, 0, -260, 0), Qt::AlignLeft, sheet_.period + " · " + sheet_.origin);
    writeOnPaper(painter, foot, Qt::AlignRight, QObject::tr("Page %1 of %2").arg(page + 1).arg(count()));
}

QByteArray StatementPages::pdf() const {
    QBuffer file;
    file.open(QIODevice::WriteOnly);
    QPdfWriter writer(&file);
    writer.setTitle(sheet_.title + ", " + sheet_.period);
    writer.setCreator("Headgate");
    writer.setPageLayout({QPageSize(QPageSize::A4), QPageLayout::Portrait, {}});
    writer.setResolution(unitsPerInch);
    QPainter painter(&writer);
    for (int page = 0; page < count(); ++page) {
        if (page > 0) {
            writer.newPage();
        }
        paint(painter, page);
    }
    painter.end();
    return file.data();
}

} // namespace headgate::ui
