#include "ui/watch/watch_tools.h"

#include "core/watch/watch_adoption.h"
#include "ui/watch/adopt_dialog.h"
#include "ui/watch/watch_rules_dialog.h"
#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"

#include "ui/widgets/confirmation.h"
#include <QAction>

namespace headgate::ui {
namespace {

FormDialog* ask(QWidget* parent, const QString& title, const QString& detail, const QString& answer) {
    auto* dialog = new FormDialog(parent, title, detail, answer);
    dialog->ask(dialog->success());
    return dialog;
}

} // namespace

WatchTools::WatchTools(Session& session, PolicyDraft& draft)
    : session_(session), draft_(draft),
      refill_(command(tr("Refill the watched key…"), [this] { confirm(WatchChange::Refill); })),
      reset_(command(tr("Reset the watched key…"), [this] { confirm(WatchChange::Reset); })),
      adopt_(command(tr("Adopt watched keys as limits…"), [this] { adopt(); })) {
    QAction* rules = command(tr("Rules for watched keys…"), [this] { editRules(); });
    command(tr("Import rules for watched keys…"), [this] { editRules()->pickImport(); });
    command(tr("Export rules for watched keys…"), [this] { editRules()->pickExport(); });
    keyButtons_->setLayout(
        row({button(tr("Refill key…"), refill_), destructive(button(tr("Reset key…"), reset_)),
             button(tr("Adopt…"), adopt_)}));
    QVBoxLayout* layout = column(this, 0, 6);
    QHBoxLayout* line = row({note_, keyButtons_, button(tr("Watch rules…"), rules)});
    line->setStretch(0, 1);
    layout->addLayout(line);
    layout->addWidget(problem_);
    present({}, nullptr);
    connect(&session, &Session::opened, this, [this] {
        problem_->report({});
        present({}, nullptr);
    });
}

QAction* WatchTools::command(const QString& title, const std::function<void()>& action) {
    auto* made = new QAction(title, this);
    addAction(made);
    connect(made, &QAction::triggered, this, [this, action] {
        problem_->report({});
        action();
    });
    return made;
}

void WatchTools::present(const WatchFindings& findings, const WatchedKey* selected) {
    selected_ = selected == nullptr ? std::nullopt : std::optional(*selected);
    const bool mayWrite = !session_.profile().readOnly;
    refill_->setEnabled(mayWrite && selected_ && selected_->canRefill());
    reset_->setEnabled(mayWrite && selected_);
    adopt_->setEnabled(mayWrite && !findings.rulesInUse.empty());
    keyButtons_->setVisible(!findings.rulesInUse.empty());
    note_->setText(advice(findings));
}

QString WatchTools::advice(const WatchFindings& findings) const {
    if (findings.progress) {
        return tr("Searching Redis for other programs' limiter keys: %1.")
            .arg(Format::percent(*findings.progress));
    }
    if (findings.isFull) {
        return tr("There are more limiter keys than can be followed; narrow the rules to see others.");
    }
    if (!findings.proposals.empty()) {
        return tr("Some keys look like a limiter's. Give their capacities under Watch rules to get gauges.");
    }
    if (findings.hasKeys && session_.profile().watchRules.empty()) {
        return tr(
            "Watched keys store no capacity, so these are the preset's; compare them with your program's.");
    }
    return findings.hasKeys
               ? tr("Watched keys hold no spend, and their limits are set in their program's code.")
               : QString();
}

WatchRulesDialog* WatchTools::editRules() {
    auto* dialog = new WatchRulesDialog(this, session_);
    connect(dialog, &QDialog::accepted, this, &WatchTools::rulesChanged);
    dialog->open();
    return dialog;
}

void WatchTools::confirm(WatchChange change) {
    if (!selected_) {
        return;
    }
    const QString name = text(selected_->key);
    FormDialog* question =
        change == WatchChange::Refill
            ? ask(this, tr("Refill this key?"),
                  tr("%1 belongs to another program, which will allow its whole capacity again at once.")
                      .arg(name),
                  tr("Refill it"))
            : ask(this, tr("Reset this key?"),
                  tr("%1 belongs to another program. It will be deleted, and that program will start it "
                     "afresh.")
                      .arg(name),
                  tr("Delete it"));
    if (change != WatchChange::Refill) {
        question->setDestructive();
    }
    connect(&session_, &Session::opened, question, &QDialog::reject);
    connect(question, &QDialog::accepted, this, [this, change, key = *selected_] {
        session_.start(
            job::changeWatchedKey(key, change), this,
            [this, change] {
                showConfirmation(this, change == WatchChange::Refill ? tr("Refilled the key")
                                                                     : tr("Deleted the key"));
            },
            [this](const QString& reason) { problem_->report(reason); });
    });
}

void WatchTools::adopt() {
    if (!session_.status()->rules) {
        offerWorkspace();
        return;
    }
    std::vector<WatchRuleUse> uses = session_.status()->watch.rulesInUse;
    std::erase_if(uses, [this](const WatchRuleUse& use) {
        return !canAdopt(*use.rule) || (selected_ && selected_->rule->keys != use.rule->keys);
    });
    if (uses.empty()) {
        problem_->report(tr("A limit needs a capacity and a window; give them under Watch rules first."));
        return;
    }
    auto* dialog = new AdoptDialog(this, draft_, uses);
    connect(dialog, &AdoptDialog::drafted, this, &WatchTools::limitDrafted);
    connect(&session_, &Session::opened, dialog, &QDialog::reject);
    dialog->open();
}

void WatchTools::offerWorkspace() {
    QDialog* question =
        ask(this, tr("Limits need a workspace"),
            tr("This Redis has none. Creating one writes the starter policy under keys of its own, and "
               "touches nothing else. You can then adopt the watched keys."),
            tr("Create it"));
    connect(&session_, &Session::opened, question, &QDialog::reject);
    connect(question, &QDialog::accepted, this, [this] {
        session_.start(
            job::createWorkspace(), this, [] {}, [this](const QString& reason) { problem_->report(reason); });
    });
}

} // namespace headgate::ui
