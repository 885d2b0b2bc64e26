#pragma once

#include "ui/charts/range_picker.h"
#include "ui/draft/policy_draft.h"
#include "ui/shell/notifier.h"
#include "ui/shell/page.h"
#include "ui/shell/profile_store.h"

#include <QAction>
#include <QMainWindow>

class QActionGroup;
class QStackedWidget;

namespace headgate::ui {

class Sidebar;

/// Holds the pages and the connection that they show.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;
    MainWindow(const MainWindow&) = delete;
    MainWindow& operator=(const MainWindow&) = delete;

    Session& session() { return session_; }
    ProfileStore& profiles() { return profiles_; }

    const Notifier& notifier() const { return notifier_; }

    QStringList pageNames() const;
    void showPage(const QString& name);

protected:
    void closeEvent(QCloseEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    Page* currentPage() const;
    void addPages();
    void addPage(Page* page, Icon glyph);
    void addCommands();
    /// Shows a page from a link on the current one, to which Back then returns.
    void followLink(const QString& name);
    void goBack();
    void showSubject(const Subject& subject);
    void offerWorkspaces(QMenu* menu);
    void reconnect(const Profile& profile);
    void askForConnection(Profile::Way way);
    void showCheckup();
    void updateQuery();
    void refresh();
    QStringList lossesOnLeaving() const;

    /// Asks first if `action` would lose edits or cut applications off.
    void confirmLeaving(const QString& caption, const std::function<void()>& action);

    Session session_;
    PolicyDraft draft_{session_};
    Notifier notifier_{session_};
    TimeFocus focus_;
    ProfileStore profiles_;
    QMenu* menu_;
    Sidebar* sidebar_;
    QStackedWidget* pages_;
    QActionGroup* pageActions_;
    QAction* back_ = new QAction(tr("Back"), this);
    /// The pages that links were followed from, the latest last, each with what it showed.
    std::vector<std::pair<Page*, PageQuery>> trail_;
    bool servesApplications_ = false;
    bool closingConfirmed_ = false;
};

} // namespace headgate::ui
