#include "ui/test_client/markdown_view.h"

#include "core/base/time.h"

#include <QAbstractTextDocumentLayout>
#include <QFontDatabase>
#include <QTextBlock>
#include <QTextTable>

#include <cmath>
#include <ranges>

namespace headgate::ui {
namespace {

constexpr qsizetype longestMarkdown = 100'000; // Beyond this, laying it out would stall the window.
constexpr std::chrono::milliseconds shortestRest = 50ms;
constexpr int restPerWork = 5;
constexpr int betweenParagraphs = 9;
constexpr int codeSize = 12;
constexpr QColor codeShade(128, 140, 160, 36); // Suits either theme.

struct Reference {
    int from;
    int to;
    QString spelled;
};

std::vector<Reference> referencesIn(const QTextDocument& document) {
    std::vector<Reference> found;
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (auto part = block.begin(); !part.atEnd(); ++part) {
            const QTextFragment fragment = part.fragment();
            const QTextCharFormat format = fragment.charFormat();
            const int to = fragment.position() + fragment.length();
            if (format.isImageFormat()) {
                found.push_back({fragment.position(), to,
                                 MarkdownView::tr("[image: %1]").arg(format.toImageFormat().name())});
            } else if (const QString target = format.anchorHref(); !target.isEmpty()) {
                const QString words = fragment.text();
                found.push_back(
                    {fragment.position(), to,
                     target.endsWith(words) ? target : QStringLiteral("%1 (%2)").arg(words, target)});
            }
        }
    }
    return found;
}

// Qt reads an image's file as soon as it lays the image out, whatever loadResource says.
void spellOutReferences(QTextDocument& document) {
    const std::vector<Reference> references = referencesIn(document);
    QTextCursor cursor(&document);
    for (const auto& reference : std::views::reverse(references)) {
        cursor.setPosition(reference.from);
        cursor.setPosition(reference.to, QTextCursor::KeepAnchor);
        cursor.insertText(reference.spelled, QTextCharFormat());
    }
}

void dressCode(const QTextBlock& block) {
    QTextCharFormat code;
    code.setFontFamilies({QFontDatabase::systemFont(QFontDatabase::FixedFont).family()});
    code.setProperty(QTextFormat::FontPixelSize, codeSize);
    QTextCursor cursor(block);
    cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    cursor.setCharFormat(code);
}

void dressBlock(const QTextBlock& block) {
    const auto isCode = [](const QTextBlock& each) {
        return each.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage);
    };
    const QTextBlock above = block.previous();
    QTextCursor cursor(block);
    const bool runsOn = !above.isValid() || cursor.currentTable() != nullptr ||
                        (isCode(block) && isCode(above)) ||
                        (block.textList() != nullptr && above.textList() != nullptr);
    QTextBlockFormat format = block.blockFormat();
    format.setTopMargin(runsOn ? 0 : betweenParagraphs);
    format.setBottomMargin(0);
    if (isCode(block)) {
        format.setNonBreakableLines(false);
        format.setBackground(codeShade);
        dressCode(block);
    }
    cursor.setBlockFormat(format);
    if (format.headingLevel() > 0) { // Qt's own would be larger than the page's title.
        QTextCharFormat heading;
        heading.setProperty(QTextFormat::FontSizeAdjustment, format.headingLevel() <= 2 ? 1 : 0);
        cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
        cursor.mergeCharFormat(heading);
    }
}

void dressTable(QTextTable& table) {
    QTextTableFormat format = table.format();
    format.setBorderCollapse(true);
    format.setBorderBrush(codeShade.darker());
    format.setCellPadding(5);
    format.setTopMargin(betweenParagraphs);
    table.setFormat(format);
    // After a list or code, Qt 6.4 begins the first cell with an empty paragraph.
    QTextCursor first = table.cellAt(0, 0).firstCursorPosition();
    const int end = table.cellAt(0, 0).lastCursorPosition().position();
    if (first.atBlockEnd() && first.position() < end) {
        first.deleteChar();
        first.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
        QTextCharFormat title;
        title.setFontWeight(QFont::Bold);
        first.mergeCharFormat(title);
    }
}

void dress(QTextDocument& document) {
    document.setIndentWidth(22);
    for (QTextFrame* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            dressTable(*table);
        }
    }
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        dressBlock(block);
    }
}

} // namespace

MarkdownView::MarkdownView() {
    setReadOnly(true);
    setFocusPolicy(Qt::ClickFocus);
    setFrameShape(NoFrame);
    setStyleSheet(QStringLiteral("QTextEdit { background: transparent; }"));
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    rest_.setSingleShot(true);
    connect(&rest_, &QTimer::timeout, this, &MarkdownView::flush);
}

void MarkdownView::add(const QString& more) {
    source_ += more;
    if (!rest_.isActive()) {
        flush();
    }
}

void MarkdownView::flush() {
    if (std::exchange(shown_, source_.size()) == source_.size()) {
        return;
    }
    const Stopwatch work;
    auto* document = new QTextDocument(this);
    document->setUndoRedoEnabled(false);
    document->setDefaultFont(font());
    if (source_.size() > longestMarkdown) {
        document->setPlainText(source_);
    } else {
        document->setMarkdown(source_, QTextDocument::MarkdownFeatures(QTextDocument::MarkdownDialectGitHub) |
                                           QTextDocument::MarkdownNoHTML);
        spellOutReferences(*document);
        dress(*document);
    }
    document->setDocumentMargin(0);
    setDocument(document);
    delete std::exchange(rendered_, document);
    connect(document->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            &MarkdownView::fitHeight, Qt::QueuedConnection);
    fitHeight();
    rest_.start(std::max(shortestRest, toMilliseconds(work.elapsed() * restPerWork) * 1ms));
}

void MarkdownView::resizeEvent(QResizeEvent* event) {
    QTextEdit::resizeEvent(event);
    fitHeight();
}

void MarkdownView::fitHeight() {
    setFixedHeight(static_cast<int>(std::ceil(document()->size().height())) + 2 * frameWidth());
}

} // namespace headgate::ui
