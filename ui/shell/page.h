#pragma once

#include "core/session/session.h"
#include "ui/widgets/banner.h"

class QStackedLayout;

namespace headgate::ui {

/// What every page has: a title with its tools, a line about the connection when that is in trouble, and a
/// message in place of the content when there is nothing to show.
class Page : public QWidget {
    Q_OBJECT

public:
    /// `name` is the one that --page takes.
    Page(Session& session, const QString& name, const QString& title);

    const QString& title() const { return title_; }

    /// Shows the session's latest snapshot. Only the page on screen is asked to.
    void refresh();

    /// Says what this page needs read.
    virtual void describe(View& view) const;

Q_SIGNALS:
    void viewChanged();
    void limitsRequested(const headgate::Owner& owner);
    void connectionRequested();

protected:
    virtual void present(const Snapshot& snapshot) = 0;
    virtual bool needsWorkspace() const { return true; }

    /// Shows a problem with one of the page's commands above its content; an empty one clears it.
    void report(const QString& problem) { problem_->report(problem); }

    Session& session() const { return session_; }
    QHBoxLayout* tools() const { return tools_; }
    QVBoxLayout* content() const { return content_; }

private:
    void showPlaceholder(const QString& heading, const QString& detail, const QString& actionCaption = {},
                         std::function<void()> action = {});
    void showWithoutWorkspace(bool hasContent);

    Session& session_;
    QString title_;
    QHBoxLayout* tools_;
    Banner* trouble_ = new Banner;
    ProblemLabel* problem_ = new ProblemLabel;
    QStackedLayout* stack_;
    QVBoxLayout* content_ = nullptr;
    QLabel* heading_ = paragraph("change");
    QLabel* detail_ = paragraph("dim");
    QPushButton* action_ = button({}, "primary");
    std::function<void()> onAction_;
};

} // namespace headgate::ui
