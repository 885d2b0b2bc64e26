#include "ui/watch/watch_tools.h"

#include "core/policy/files.h"
#include "ui/widgets/file_picker.h"

#include <QAction>

namespace headgate::ui {

WatchTools::WatchTools(Session& session, PolicyDraft& /*draft*/) : session_(session) {
    auto* rules = new QAction(tr("Load rules for watched keys…"), this);
    addAction(rules);
    QPushButton* rulesButton = button(tr("Watch rules…"));
    QVBoxLayout* layout = column(this, 0, 6);
    QHBoxLayout* line = row({note_, rulesButton});
    line->setStretch(0, 1);
    layout->addLayout(line);
    layout->addWidget(problem_);
    connect(rulesButton, &QPushButton::clicked, rules, &QAction::trigger);
    connect(rules, &QAction::triggered, this, [this] {
        pickYamlFile(this, tr("Rules for watched keys"), QFileDialog::AcceptOpen,
                     [this](const QString& path) { loadRules(path); });
    });
}

void WatchTools::present(const Snapshot& snapshot, const std::string& /*selectedKey*/) {
    const bool guesses = !snapshot.watch.keys.empty() && session_.profile().watchRules.empty();
    note_->setText(
        guesses ? tr("Watched keys store no capacity, so these are the preset's; if your program's differ, "
                     "load your own rules.")
                : QString());
}

void WatchTools::loadRules(const QString& path) {
    try {
        session_.setWatchRules(userFileText(path.toStdString()));
        problem_->report({});
        Q_EMIT rulesChanged();
    } catch (const BadInput& error) {
        problem_->report(path + ": " + error.what());
    }
}

} // namespace headgate::ui
