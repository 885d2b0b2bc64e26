#include "ui/test_client/markdown_view.h"

#include "core/net/sync.h"

#include <QAbstractTextDocumentLayout>
#include <QFontDatabase>
#include <QTextBlock>
#include <QTextTable>

#include <cmath>

namespace headgate::ui {
namespace {

constexpr qsizetype longestMarkdown = 100'000; // Beyond this, laying it out would stall the window.
constexpr std::chrono::milliseconds shortestRest = 50ms;
constexpr int restPerWork = 5;
constexpr QColor shade(128, 140, 160, 36); // Suits either theme.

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
    for (auto reference = references.rbegin(); reference != references.rend(); ++reference) {
        cursor.setPosition(reference->from);
        cursor.setPosition(reference->to, QTextCursor::KeepAnchor);
        cursor.insertText(reference->spelled, QTextCharFormat());
    }
}

void dress(QTextDocument& document) {
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        if (format.hasProperty(QTextFormat::BlockCodeLanguage)) {
            format.setNonBreakableLines(false);
            format.setBackground(shade);
        } else if (format.headingLevel() > 0 && block != document.begin()) {
            format.setTopMargin(12);
        }
        QTextCursor(block).setBlockFormat(format);
    }
    for (QTextFrame* frame : document.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setBorderCollapse(true);
            format.setBorderBrush(shade.darker());
            format.setCellPadding(5);
            format.setTopMargin(6);
            format.setBottomMargin(6);
            table->setFormat(format);
        }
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
