#pragma once

#include <QTextEdit>
#include <QTimer>

namespace headgate::ui {

/// Markdown that grows, and is as high as its text. It loads nothing and leads nowhere: HTML stays text, and
/// images and links are spelled out.
class MarkdownView : public QTextEdit {
    Q_OBJECT

public:
    MarkdownView();

    void add(const QString& more);

    /// Shows at once what add() would show shortly.
    void flush();

    const QString& source() const { return source_; }

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitHeight();

    QString source_;
    qsizetype shown_ = 0;
    QTimer rest_;
    QTextDocument* rendered_ = nullptr;
};

} // namespace headgate::ui
