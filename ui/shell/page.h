#pragma once

#include "core/session/session.h"
#include "ui/shell/alert_strip.h"

class QStackedLayout;

namespace headgate::ui {

class DataTable;

/// What every page has: a title with its tools, a line about the connection when that is in trouble, and a
/// message in place of the content when there is nothing to show.
class Page : public QWidget {
    Q_OBJECT

public:
    /// `name` is the one that --page takes.
    Page(Session& session, const QString& name, const QString& title);

    const QString& title() const { return title_; }
    bool canPause() const { return pause_ != nullptr; }

    /// Shows the session's latest reading. Only the page on screen is asked to.
    void refresh();

    /// Shows a link back to the page of this title, or none if it is empty.
    void offerWayBack(const QString& title);

    /// What this page needs read, besides the status.
    virtual PageQuery query() const { return {}; }

Q_SIGNALS:
    void queryChanged();
    /// One of the page's commands was given, perhaps from the menu.
    void wanted();
    void backRequested();
    void limitsRequested(const headgate::Owner& owner);
    /// A user or a model.
    void subjectRequested(const headgate::Subject& subject);
    /// Opens the Calls page with this range and these filters, from where Back returns.
    void callsRequested(const headgate::CallQuery& query);
    void connectionRequested();
    void checkupRequested();

protected:
    enum class Access { Reads, Writes };

    void actionEvent(QActionEvent* event) override;
    virtual void present(const Status& status) = 0;
    virtual bool needsWorkspace() const { return true; }
    virtual bool showsAllAlerts() const { return false; }

    /// A command that goes in the menu. One that writes is offered only with a workspace that may be written.
    QAction* addCommand(const QString& caption, std::function<void()> action, Access access = Access::Reads);

    /// A button among the page's tools, which follows the command.
    void addTool(const QString& caption, QAction* command);

    /// A button for the command that freezes a page with charts.
    void addPause(QAction* pause);

    /// Offers the table's export as a command.
    void addTable(DataTable* table);
    static QFrame* tableCard(QWidget* table, QWidget* summary = nullptr);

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
    QPushButton* back_ = withIcon(button({}, "link"), Icon::Back);
    QHBoxLayout* tools_;
    Banner* trouble_ = new Banner;
    AlertStrip* alerts_ = new AlertStrip;
    QList<QAction*> writingCommands_;
    QAction* pause_ = nullptr;
    ProblemLabel* problem_ = new ProblemLabel;
    QStackedLayout* stack_;
    QVBoxLayout* content_ = nullptr;
    QLabel* heading_ = paragraph("change");
    QLabel* detail_ = paragraph("dim");
    QPushButton* action_ = button({}, "primary");
    std::function<void()> onAction_;
};

} // namespace headgate::ui
