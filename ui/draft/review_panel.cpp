#include "ui/draft/review_panel.h"

#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr std::size_t mostChangesListed = 50;
constexpr qsizetype longestLargeText = 32;

} // namespace

ReviewPanel::ReviewPanel(PolicyDraft& draft) : draft_(draft) {
    setProperty("role", "card");
    setFixedWidth(296);
    auto* scroller = new QScrollArea;
    list_ = scrollingColumn(scroller, 4);
    QVBoxLayout* layout = column(this, 16, 12);
    layout->addWidget(heading_);
    layout->addWidget(scroller, 1);
    layout->addWidget(problem_);
    layout->addWidget(reason_);
    layout->addLayout(row({discard_, nullptr, apply_}));

    connect(discard_, &QPushButton::clicked, &draft, &PolicyDraft::discard);
    connect(apply_, &QPushButton::clicked, this, [this] { draft_.apply(reason_->text()); });
    connect(reason_, &QLineEdit::returnPressed, apply_, &QPushButton::click);
    connect(&draft, &PolicyDraft::changed, this, &ReviewPanel::refresh);
    connect(&draft, &PolicyDraft::replaced, this, [this] { outcome_.clear(); });
    connect(&draft, &PolicyDraft::failed, problem_, &ProblemLabel::report);
    connect(&draft, &PolicyDraft::applied, this, [this](PolicyVersion version) {
        reason_->clear();
        outcome_ = tr("Applied as version %1. It binds the next call on every gateway.").arg(version);
        refresh();
    });
}

void ReviewPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ReviewPanel::addChanges(const std::vector<Change>& changes) {
    for (const Change& change : std::span(changes).first(std::min(changes.size(), mostChangesListed))) {
        const QString before = change.before.empty() ? tr("none") : text(change.before);
        const QString after = change.after.empty() ? tr("none") : text(change.after);
        const bool isShort = before.size() + after.size() <= longestLargeText;
        list_->addWidget(paragraph("dim", text(change.what)));
        list_->addWidget(paragraph(isShort ? "change" : "name", before + (isShort ? " → " : "\n→ ") + after));
        list_->addSpacing(10);
    }
    if (changes.size() > mostChangesListed) {
        list_->addWidget(paragraph("dim", tr("and %1 more").arg(changes.size() - mostChangesListed)));
    }
}

void ReviewPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    clear(list_);
    const std::vector<Change> changes =
        draft_.hasEdits() ? diffPolicies(draft_.base(), draft_.policy()) : std::vector<Change>();
    if (!draft_.hasEdits()) {
        heading_->setText(tr("No changes"));
        QLabel* note = paragraph("dim", outcome_);
        setTone(note, outcome_.isEmpty() ? Tone::Plain : Tone::Good);
        if (outcome_.isEmpty()) {
            note->setText(draft_.isReadOnly()
                              ? tr("This connection is read-only, so edits cannot be applied.")
                              : tr("Edits gather here, and nothing changes until you apply them."));
        }
        list_->addWidget(note);
    } else {
        heading_->setText(changes.size() <= 1 ? tr("Review 1 change")
                                              : tr("Review %1 changes").arg(changes.size()));
        addChanges(changes);
        if (changes.empty()) {
            list_->addWidget(paragraph("dim", tr("Only the order in which things are listed differs.")));
        }
    }
    if (const RulesPtr& newer = draft_.newer()) {
        QLabel* warning = paragraph(
            "name", tr("Someone else applied version %1 meanwhile, with these changes:").arg(newer->version));
        setTone(warning, Tone::Near);
        QPushButton* rebase = button(tr("Keep my edits on top of theirs"));
        connect(rebase, &QPushButton::clicked, &draft_, &PolicyDraft::rebase);
        list_->addWidget(frame("rule"));
        list_->addSpacing(8);
        list_->addWidget(warning);
        list_->addSpacing(6);
        addChanges(diffPolicies(draft_.base(), *newer->policy));
        list_->addWidget(rebase);
    }
    list_->addStretch(1);

    const QString problem = draft_.problem();
    problem_->report(problem);
    const bool editable = draft_.hasEdits() && !draft_.isApplying();
    reason_->setEnabled(editable && !draft_.isReadOnly());
    discard_->setEnabled(editable || !problem.isEmpty());
    apply_->setEnabled(editable && problem.isEmpty() && !draft_.newer() && !draft_.isReadOnly());
}

} // namespace headgate::ui
