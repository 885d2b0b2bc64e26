#include "ui/limits/limits_page.h"

#include "core/base/files.h"
#include "core/policy/policy_file.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/draft/review_panel.h"
#include "ui/widgets/file_picker.h"

#include "ui/widgets/confirmation.h"
#include <QMenu>
#include <QScrollBar>
#include <QTimer>
#include <algorithm>

namespace headgate::ui {

LimitsPage::LimitsPage(Session& session, PolicyDraft& draft)
    : Page(session, "limits", tr("Limits & budgets")), draft_(draft), subjects_(new SubjectList(draft)) {
    addSubjectCommands();
    addFileCommand(tr("Import…"), tr("Import a policy…"), false);
    addFileCommand(tr("Export…"), tr("Export the policy…"), true);

    QFrame* card = frame("card");
    auto* scroller = new QScrollArea;
    formPlace_ = scrollingColumn(scroller, 0);
    column(card, 16, 0)->addWidget(scroller);
    auto* review = new ReviewPanel(draft);
    addDraftCommands(review);
    QHBoxLayout* panes = row({subjects_, card, review}, 12);
    panes->setStretchFactor(card, 1);
    content()->addLayout(panes, 1);

    connect(subjects_, &SubjectList::currentChanged, this, &LimitsPage::showForm);
    connect(&draft, &PolicyDraft::replaced, this, [this, scroller] {
        const Subject subject = subjects_->current();
        QScrollBar* bar = scroller->verticalScrollBar();
        const int place = bar->value();
        select(subject);
        QTimer::singleShot(0, bar,
                           [bar, to = subjects_->current() == subject ? place : 0] { bar->setValue(to); });
    });
}

void LimitsPage::select(const Subject& subject) {
    const bool exists = subject.kind == Subject::Kind::User ||
                        std::ranges::contains(limitOwners(draft_.policy()), subject, &Owner::subject);
    // A service's own user becomes the workspace's once the policy lists it.
    const Subject current = lists(draft_.base(), subject) ? Subject{subject.kind, subject.name} : subject;
    subjects_->select(exists ? current : Subject());
}

void LimitsPage::addSubjectCommands() {
    const auto onAdded = std::bind_front(&LimitsPage::select, this);
    addCommand(tr("Add a limit"), [this] {
        if (form_ != nullptr && draft_.baseVersion() != 0) {
            form_->addLimit();
        }
    });
    QPushButton* add = button(tr("Add"));
    add->setMenu(new QMenu(add));
    add->menu()->addActions(
        {addCommand(tr("Add a plan…"),
                    [=, this] { askForGroup(this, draft_, Subject::Kind::Plan, onAdded); }),
         addCommand(tr("Add a team…"),
                    [=, this] { askForGroup(this, draft_, Subject::Kind::Team, onAdded); })});
    add->menu()->addAction(tr("Add a model…"), this, [=, this] { askForModel(this, draft_, {}, onAdded); });
    tools()->addWidget(add);
}

// Applying takes an Enter more, so that nobody does it without having seen the review.
void LimitsPage::addDraftCommands(QWidget* review) {
    QAction* apply = addCommand(tr("Review and apply the edits…"), [review] { review->setFocus(); });
    apply->setShortcut(QKeySequence::Save);
    QAction* discard = addCommand(tr("Discard the edits"), [this] { draft_.discard(); });
    connect(&draft_, &PolicyDraft::changed, this, [=, this] {
        apply->setEnabled(draft_.hasEdits());
        discard->setEnabled(draft_.hasEdits() && !draft_.isApplying());
    });
}

void LimitsPage::addFileCommand(const QString& caption, const QString& title, bool saves) {
    QAction* command = addCommand(title, [this, title, saves] {
        if (draft_.baseVersion() == 0) {
            report(tr("There is no policy yet; connect to a workspace, or create one."));
            return;
        }
        report({});
        pickYamlFile(this, title, saves ? QFileDialog::AcceptSave : QFileDialog::AcceptOpen,
                     std::bind_front(saves ? &LimitsPage::exportTo : &LimitsPage::importFrom, this));
    });
    addTool(caption, withIcon(command, saves ? Icon::Export : Icon::Import));
}

void LimitsPage::importFrom(const QString& path) {
    try {
        draft_.replace(readPolicy(userFileText(path.toStdString())).policy);
    } catch (const BadInput& error) {
        report(path + ": " + error.what());
    }
}

void LimitsPage::exportTo(const QString& path) {
    const QByteArray document = QByteArray::fromStdString(writePolicy(draft_.policy(), draft_.baseVersion()));
    report(confirmSaved(this, path, saveFile(path, document)));
}

void LimitsPage::showForm() {
    if (form_ != nullptr) {
        form_->retire();
    }
    form_ = new SubjectForm(draft_, subjects_->current());
    connect(form_, &SubjectForm::renameRequested, this, [this] {
        askToRename(this, draft_, subjects_->current(), std::bind_front(&LimitsPage::select, this));
    });
    formPlace_->addWidget(form_);
    present(*session().status());
    Q_EMIT queryChanged();
}

PageQuery LimitsPage::query() const {
    return LimitsQuery{subjects_->current()};
}

void LimitsPage::present(const Status& /*status*/) {
    if (const auto result = session().result<LimitsResult>(); result && form_ != nullptr) {
        form_->present(result->buckets);
    }
}

} // namespace headgate::ui
