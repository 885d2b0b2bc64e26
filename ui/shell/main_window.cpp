#include "ui/shell/main_window.h"

#include "core/session/jobs.h"
#include "ui/buckets/buckets_page.h"
#include "ui/calls/calls_page.h"
#include "ui/history/history_page.h"
#include "ui/limits/limits_page.h"
#include "ui/models/models_page.h"
#include "ui/overview/overview_page.h"
#include "ui/routing/routing_page.h"
#include "ui/shell/checkup_dialog.h"
#include "ui/shell/command_palette.h"
#include "ui/shell/connection_dialog.h"
#include "ui/shell/sidebar.h"
#include "ui/spend/spend_page.h"
#include "ui/test_client/test_client_page.h"
#include "ui/users/users_page.h"
#include "ui/widgets/format.h"

#include "ui/theme/series_colors.h"
#include <QActionGroup>
#include <QCloseEvent>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>
#include <QStackedWidget>

namespace headgate::ui {

MainWindow::MainWindow()
    : menu_(new QMenu(this)), sidebar_(new Sidebar(menu_)), pages_(new QStackedWidget),
      pageActions_(new QActionGroup(this)) {
    setWindowTitle(QStringLiteral("Headgate"));
    setWindowIcon(QIcon(":/icons/headgate.svg"));
    setCentralWidget(new QWidget);
    centralWidget()->setLayout(row({sidebar_, pages_}, 0));
    centralWidget()->setFocusPolicy(Qt::ClickFocus);
    centralWidget()->setFocus();
    if (!restoreGeometry(QSettings().value("geometry").toByteArray())) {
        resize(1440, 900);
    }
    addPages();
    addCommands();

    connect(sidebar_, &Sidebar::connectionRequested, this, &MainWindow::askForConnection);
    connect(&session_, &Session::updated, this, &MainWindow::refresh);
    connect(&session_, &Session::opened, this, [this] {
        servesApplications_ = false;
        sidebar_->showGateway({}, Tone::Plain);
    });
    connect(&session_, &Session::gatewayOpened, this, [this](const QString& url, const QString& failure) {
        servesApplications_ = failure.isEmpty();
        sidebar_->showGateway(servesApplications_
                                  ? tr("Applications can call\n%1\nwith a key from the Users page.").arg(url)
                                  : tr("The gateway is not open. %1").arg(failure),
                              servesApplications_ ? Tone::Plain : Tone::Over);
    });
    connect(pages_, &QStackedWidget::currentChanged, this, [this] {
        focus_.pause()->setChecked(false);
        focus_.pause()->setEnabled(currentPage() != nullptr && currentPage()->canPause());
    });
    showPage(pageNames().first());
}

MainWindow::~MainWindow() {
    delete takeCentralWidget(); // The pages refer to members, which go before QWidget deletes its children.
}

void MainWindow::addPages() {
    auto* buckets = new BucketsPage(session_, draft_);
    addPage(new OverviewPage(session_, focus_), Icon::Overview);
    addPage(new SpendPage(session_, draft_), Icon::Spend);
    addPage(buckets, Icon::Buckets);
    addPage(new CallsPage(session_, draft_), Icon::Calls);
    sidebar_->addRule();
    addPage(new UsersPage(session_, focus_), Icon::Users);
    addPage(new ModelsPage(session_, draft_, focus_), Icon::Models);
    sidebar_->addRule();
    addPage(new LimitsPage(session_, draft_), Icon::Limits);
    addPage(new RoutingPage(session_, draft_), Icon::Routing);
    addPage(new HistoryPage(session_), Icon::History);
    sidebar_->addRule();
    addPage(new TestClientPage(session_), Icon::TestClient);

    connect(buckets, &BucketsPage::rulesChanged, this, [this] {
        const Profile& profile = session_.profile();
        if (profile.way == Profile::Way::Local ||
            ProfileStore::names().contains(QString::fromStdString(profile.name))) {
            profiles_.save(profile);
        }
    });
}

void MainWindow::addPage(Page* page, Icon glyph) {
    const int number = pages_->addWidget(page) + 1;
    QAction* action = pageActions_->addAction(QString(page->title()).replace('&', "&&"));
    action->setCheckable(true);
    if (number <= 10) { // As the digits lie on a keyboard.
        action->setShortcut(QKeySequence(QStringLiteral("Ctrl+%1").arg(number % 10)));
    }
    addAction(withIcon(action, glyph));
    sidebar_->addPage(action, page->title());
    connect(action, &QAction::triggered, this, [this, page] {
        if (page != currentPage()) {
            trail_.clear();
        }
        showPage(page->objectName());
    });
    connect(page, &Page::backRequested, this, &MainWindow::goBack);
    connect(page, &Page::wanted, action, &QAction::trigger);
    connect(page, &Page::queryChanged, this, &MainWindow::updateQuery);
    connect(page, &Page::connectionRequested, this, [this] { askForConnection(session_.profile().way); });
    connect(page, &Page::limitsRequested, this, [this](const Owner& owner) {
        auto* limits = findChild<LimitsPage*>();
        followLink(limits->objectName());
        limits->select(owner.subject);
    });
    connect(page, &Page::checkupRequested, this, &MainWindow::showCheckup);
    connect(page, &Page::subjectRequested, this, &MainWindow::showSubject);
    connect(page, &Page::callsRequested, this, [this](const CallQuery& query) {
        auto* calls = findChild<CallsPage*>();
        calls->setQuery(query);
        followLink(calls->objectName());
    });
}

void MainWindow::followLink(const QString& name) {
    if (currentPage()->objectName() != name) {
        trail_.emplace_back(currentPage(), currentPage()->query());
    }
    showPage(name);
}

void MainWindow::goBack() {
    const auto [page, query] = trail_.back();
    trail_.pop_back();
    // Calls is the one page whose whole view a later link replaces.
    if (const auto* calls = std::get_if<CallsQuery>(&query); calls != nullptr && page->query() != query) {
        findChild<CallsPage*>()->setQuery(calls->list);
    }
    showPage(page->objectName());
}

void MainWindow::showSubject(const Subject& subject) {
    if (subject.kind == Subject::Kind::Model) {
        findChild<ModelsPage*>()->select(subject.name);
        followLink("models");
    } else {
        findChild<UsersPage*>()->select(subject.qualifiedName());
        followLink("users");
    }
}

void MainWindow::offerWorkspaces(QMenu* menu) {
    const auto showOnly = [menu](const QString& note) {
        menu->clear();
        menu->addAction(note)->setEnabled(false);
    };
    showOnly(tr("Reading…"));
    session_.start(
        job::listWorkspaces(), menu,
        [this, menu](const std::vector<std::string>& names) {
            menu->clear();
            for (const std::string& name : names) {
                Profile other = session_.profile();
                other.workspace = name;
                QAction* choice =
                    menu->addAction(text(name).replace('&', "&&"), this, [this, other] { reconnect(other); });
                choice->setCheckable(true);
                choice->setChecked(name == session_.profile().workspace);
                choice->setEnabled(!choice->isChecked());
            }
            menu->addAction(tr("Another…"), this, [this] { askForConnection(session_.profile().way); });
        },
        showOnly);
}

void MainWindow::reconnect(const Profile& profile) {
    confirmLeaving(tr("Reconnect"), [this, profile] {
        profiles_.save(profile);
        session_.open(profile);
    });
}

void MainWindow::addCommands() {
    menu_->addMenu(tr("Go to"))->addActions(pageActions_->actions());
    for (const QString& name : pageNames()) {
        const Page* page = findChild<Page*>(name);
        if (!page->actions().isEmpty()) {
            menu_->addMenu(tr("In %1").arg(page->title()).replace('&', "&&"))->addActions(page->actions());
            addActions(page->actions());
        }
    }
    menu_->addSeparator();
    back_->setShortcuts({QKeySequence(tr("Ctrl+[")), QKeySequence(Qt::Key_Back)});
    connect(back_, &QAction::triggered, this, &MainWindow::goBack);
    menu_->addActions(
        {withIcon(back_, Icon::Back), focus_.pause(), draft_.undoAction(), draft_.redoAction()});
    menu_->addAction(icon(Icon::Find), tr("Find…"), QKeySequence(tr("Ctrl+K")), this, [this] {
        QList<QAction*> commands = actions();
        commands.removeIf([](const QAction* action) { return QMenu::menuInAction(action) != nullptr; });
        auto* palette = new CommandPalette(this, commands, session_.status());
        connect(palette, &CommandPalette::subjectChosen, this, &MainWindow::showSubject);
        palette->open();
    });
    QMenu* workspaces = menu_->addMenu(tr("Workspace"));
    connect(workspaces, &QMenu::aboutToShow, this, [this, workspaces] { offerWorkspaces(workspaces); });
    menu_->addAction(tr("Connection…"), QKeySequence::Open, this,
                     [this] { askForConnection(session_.profile().way); });
    menu_->addAction(tr("Check the setup…"), this, [this] { showCheckup(); });
    menu_->addAction(tr("Switch between dark and light"), QKeySequence(tr("Ctrl+Shift+T")), this, [this] {
        applyTheme(!theme().isDark);
        QSettings().setValue("dark", theme().isDark);
        refresh();
    });
    menu_->addAction(tr("Quit"), QKeySequence(tr("Ctrl+Q")), this, &QWidget::close);
    addActions(menu_->actions());
}

QStringList MainWindow::pageNames() const {
    QStringList names;
    for (int index = 0; index < pages_->count(); ++index) {
        names.append(pages_->widget(index)->objectName());
    }
    return names;
}

Page* MainWindow::currentPage() const {
    return qobject_cast<Page*>(pages_->currentWidget());
}

void MainWindow::showPage(const QString& name) {
    const qsizetype index = pageNames().indexOf(name);
    pages_->setCurrentIndex(static_cast<int>(index));
    pageActions_->actions().at(index)->setChecked(true);
    back_->setEnabled(!trail_.empty());
    currentPage()->offerWayBack(trail_.empty() ? QString() : trail_.back().first->title());
    updateQuery();
    refresh();
}

void MainWindow::updateQuery() {
    session_.setQuery(isMinimized() ? StatusQuery{.isMinimised = true} : currentPage()->query());
}

void MainWindow::refresh() {
    if (!isMinimized()) {
        if (const auto& rules = session_.status()->rules) {
            colorNamesOf(*rules->policy);
        }
        sidebar_->present(session_.profile(), *session_.status());
        currentPage()->refresh();
    }
}

void MainWindow::showCheckup() {
    (new CheckupDialog(this, session_))->open();
}

void MainWindow::askForConnection(Profile::Way way) {
    auto* dialog = new ConnectionDialog(this, profiles_, session_, way);
    connect(dialog, &ConnectionDialog::chosen, this, &MainWindow::reconnect);
    dialog->open();
}

QStringList MainWindow::lossesOnLeaving() const {
    QStringList losses;
    if (draft_.hasEdits()) {
        losses.append(tr("Edits to the policy that you have not applied will be lost."));
    }
    if (servesApplications_) {
        losses.append(tr("The gateway stops, so applications that call it will fail."));
    }
    if (findChild<TestClientPage*>()->isRunningBatch()) {
        losses.append(tr("The batch stops. It can be resumed, but its calls in flight may go unanswered."));
    }
    return losses;
}

void MainWindow::confirmLeaving(const QString& caption, const std::function<void()>& action) {
    const QStringList losses = lossesOnLeaving();
    if (losses.isEmpty()) {
        action();
        return;
    }
    auto* question =
        new QMessageBox(QMessageBox::NoIcon, caption, losses.join("\n\n"), QMessageBox::Cancel, this);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setDefaultButton(QMessageBox::Cancel);
    QPushButton* leave = destructive(button(caption));
    question->addButton(leave, QMessageBox::DestructiveRole);
    connect(leave, &QPushButton::clicked, this, action, Qt::QueuedConnection);
    question->open();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (closingConfirmed_ || lossesOnLeaving().isEmpty()) {
        QSettings().setValue("geometry", saveGeometry());
        return;
    }
    event->ignore();
    confirmLeaving(tr("Quit"), [this] {
        closingConfirmed_ = true;
        close();
    });
}

void MainWindow::changeEvent(QEvent* event) {
    if (event->type() == QEvent::WindowStateChange && pages_->count() > 0) {
        updateQuery();
    }
    QMainWindow::changeEvent(event);
}

} // namespace headgate::ui
