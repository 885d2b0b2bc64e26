#include "ui/draft/review_panel.h"

#include "core/policy/policy_edits.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr std::size_t mostWarnings = 5;

} // namespace

ReviewPanel::ReviewPanel(PolicyDraft& draft) : draft_(draft), replay_(new ReplayView(draft)) {
    setProperty("role", "card");
    setFixedWidth(320);
    setFocusProxy(reason_);
    setTone(warning_, Tone::Near);
    column(warning_, 10, 0)->addWidget(cutOffs_);
    setTone(rival_, Tone::Near);
    QPushButton* rebase = button(tr("Keep my edits on top of theirs"));
    QVBoxLayout* conflict = column(conflict_, 0, 12);
    for (QWidget* part : std::initializer_list<QWidget*>{frame("rule"), rival_, theirs_, rebase}) {
        conflict->addWidget(part);
    }
    auto* scroller = new QScrollArea;
    QVBoxLayout* list = scrollingColumn(scroller, 14);
    for (QWidget* part : std::initializer_list<QWidget*>{note_, changes_, warning_, conflict_, replay_}) {
        list->addWidget(part);
    }
    list->addStretch(1);
    watch_->setToolTip(tr("Make the new limits count what they would refuse, and refuse nothing"));
    QVBoxLayout* layout = column(this, 16, 12);
    layout->addLayout(row({heading_, nullptr, button(tr("Undo"), draft.undoAction(), "quiet"),
                           button(tr("Redo"), draft.redoAction(), "quiet")},
                          0));
    layout->addWidget(scroller, 1);
    layout->addWidget(problem_);
    layout->addWidget(reason_);
    layout->addLayout(row({discard_, nullptr, watch_, apply_}, 6));

    connect(rebase, &QPushButton::clicked, &draft_, &PolicyDraft::rebase);
    connect(discard_, &QPushButton::clicked, &draft, &PolicyDraft::discard);
    connect(watch_, &QPushButton::clicked, this,
            [this] { draft_.replace(onlyWatching(draft_.policy(), draft_.base())); });
    connect(apply_, &QPushButton::clicked, this, [this] { draft_.apply(reason_->text()); });
    connect(reason_, &QLineEdit::returnPressed, apply_, &QPushButton::click);
    connect(&draft, &PolicyDraft::reviewed, this, &ReviewPanel::refresh);
    connect(&draft, &PolicyDraft::changed, this, [this] {
        failure_.clear();
        refresh();
    });
    connect(&draft, &PolicyDraft::replaced, this, [this] { outcome_.clear(); });
    connect(&draft, &PolicyDraft::failed, this, [this](const QString& failure) {
        failure_ = failure;
        refresh();
    });
    connect(&draft, &PolicyDraft::refillRefused, this, [this](const BudgetRefill& refill) {
        if (isVisible()) { // Another page has a panel too.
            askAboutRefill(window(), draft_, refill, reason_->text());
        } else {
            failure_ = refill.what();
        }
    });
    connect(&draft, &PolicyDraft::applied, this, [this](PolicyVersion version) {
        if (!draft_.hasEdits()) {
            reason_->clear();
        }
        outcome_ = tr("Applied as version %1. It binds the next call on every gateway.").arg(version);
        refresh();
    });
}

void ReviewPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ReviewPanel::showChanges() {
    const Review& review = draft_.review();
    const std::size_t count = review.changes.size();
    QString note;
    if (!draft_.hasEdits()) {
        heading_->setText(tr("No changes"));
        note = draft_.isReadOnly()
                   ? tr("This connection is read-only, so edits can be replayed but not applied.")
                   : tr("Edits gather here, and nothing changes until you apply them.");
        note = outcome_.isEmpty() ? note : outcome_;
    } else {
        heading_->setText(count <= 1 ? tr("Review 1 change") : tr("Review %1 changes").arg(count));
        if (count == 0 && review.stage != Review::Stage::Checking) {
            note = tr("Only the order in which things are listed differs.");
        }
    }
    note_->setText(note);
    note_->setVisible(!note.isEmpty());
    setTone(note_, note == outcome_ ? Tone::Good : Tone::Plain);
    changes_->setChanges(review.changes);

    QStringList warnings =
        stringList(std::span(review.cutOffs).first(std::min(review.cutOffs.size(), mostWarnings)));
    if (review.cutOffs.size() > mostWarnings) {
        warnings.append(tr("and %1 more").arg(review.cutOffs.size() - mostWarnings));
    }
    cutOffs_->setText(warnings.join("\n\n"));
    warning_->setVisible(!warnings.isEmpty());
}

void ReviewPanel::showConflict() {
    const RulesPtr& newer = draft_.newer();
    conflict_->setVisible(newer != nullptr);
    if (std::exchange(theirsShown_, newer) != newer && newer) {
        theirs_->setChanges(diffPolicies(draft_.base(), *newer->policy));
    }
    if (newer) {
        const auto& [author, reason] = draft_.newerSignature();
        rival_->setText(tr("%1 applied version %2 meanwhile%3. Since you began, this has changed:")
                            .arg(author.empty() ? tr("Someone else") : text(author),
                                 QString::number(newer->version),
                                 reason.empty() ? QString() : tr(" (“%1”)").arg(text(reason))));
    }
}

void ReviewPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    showChanges();
    showConflict();
    const Review& review = draft_.review();
    const QString problem = draft_.problem();
    const bool isSound = draft_.hasEdits() && problem.isEmpty() && !draft_.newer();
    replay_->setVisible(isSound);
    replay_->refresh();

    problem_->report(problem.isEmpty() ? failure_ : problem);
    const bool editable = draft_.hasEdits() && !draft_.isApplying();
    reason_->setEnabled(editable && !draft_.isReadOnly());
    discard_->setEnabled(editable || !problem.isEmpty());
    watch_->setVisible(review.canOnlyWatch);
    watch_->setEnabled(editable && isSound);
    // It waits for the warnings, but not for the replay.
    apply_->setEnabled(editable && isSound && !draft_.isReadOnly() &&
                       review.stage >= Review::Stage::Replaying);
}

} // namespace headgate::ui
