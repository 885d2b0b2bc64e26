#include "ui/watch/watch_rules_dialog.h"

#include "core/base/files.h"
#include "core/base/yaml_node.h"
#include "ui/widgets/confirmation.h"
#include "ui/widgets/file_picker.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

namespace headgate::ui {
namespace {

QString figureText(std::optional<double> figure) {
    return figure ? localNumber(fmt::format("{}", *figure), Fractions::Possible) : QString();
}

QString windowText(const WatchRule& rule) {
    if (rule.refillPerSecond && !rule.window) {
        return figureText(rule.refillPerSecond) + "/s";
    }
    return rule.window ? text(durationText(*rule.window)) : QString();
}

std::optional<double> figureIn(const QString& typed) {
    return typed.trimmed().isEmpty() ? std::nullopt
                                     : std::optional(parseFactor(plainNumber(typed, Fractions::Possible)));
}

} // namespace

WatchRulesDialog::WatchRulesDialog(QWidget* parent, Session& session) : QDialog(parent), session_(session) {
    setWindowTitle(tr("Rules for watched keys"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* area = new QScrollArea;
    QVBoxLayout* list = scrollingColumn(area, 0);
    list->addLayout(grid_);
    list->addStretch(1);
    grid_->setSpacing(8);
    grid_->setColumnStretch(1, 1);
    grid_->setColumnMinimumWidth(2, 110);
    grid_->setColumnMinimumWidth(3, 110);
    QPushButton* importing = withIcon(button(tr("Import…")), Icon::Import);
    QPushButton* exporting = withIcon(button(tr("Export…")), Icon::Export);
    QPushButton* cancel = button(tr("Cancel"));
    QPushButton* save = button(tr("Save rules"), "primary");
    save->setDefault(true);
    QVBoxLayout* layout = column(this, 22, 14);
    layout->addWidget(new Line("heading", windowTitle()));
    layout->addWidget(paragraph(
        "dim", tr("These keys store no capacity, so copy it from their program's code, and check each "
                  "window. A bucket's window is the time in which it refills, or a rate such as 50/s. "
                  "The first rule that matches a key applies.")));
    layout->addWidget(area, 1);
    layout->addWidget(problem_);
    layout->addLayout(row({importing, exporting, nullptr, cancel, save}));

    connect(importing, &QPushButton::clicked, this, &WatchRulesDialog::pickImport);
    connect(exporting, &QPushButton::clicked, this, &WatchRulesDialog::pickExport);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(&session, &Session::opened, this, &QDialog::reject);
    connect(save, &QPushButton::clicked, this, [this] {
        attempt([this] {
            session_.setWatchRules(document());
            accept();
        });
    });
    attempt([this] {
        const WatchFindings& found = session_.status()->watch;
        const std::string& own = session_.profile().watchRules;
        // The preset is only in the way where it fits nothing.
        const bool fitsPreset =
            found.proposals.empty() || std::ranges::any_of(found.rulesInUse, [](const WatchRuleUse& use) {
                return use.rule->capacity.has_value();
            });
        const WatchRules preset = fitsPreset ? presetWatchRules() : WatchRules();
        showRules(own.empty() ? preset : readWatchRules(own), found.proposals);
    });
}

void WatchRulesDialog::showRules(const WatchRules& rules, const std::vector<WatchProposal>& proposals) {
    clear(grid_);
    rows_.clear();
    for (int place = 1; const QString& heading : {tr("Keys"), tr("Kind"), tr("Found"), tr("Capacity"),
                                                  tr("Window"), tr("Cost per call")}) {
        grid_->addWidget(new Line("note", heading), 0, place++);
    }
    const std::vector<WatchRuleUse>& uses = session_.status()->watch.rulesInUse;
    for (std::size_t place = 0; place <= rules.size(); ++place) {
        for (const WatchProposal& proposal : proposals) {
            if (placeFor(proposal, rules) == place) {
                addRow(proposal.rule,
                       tr("%1, proposed").arg(Format::count(static_cast<double>(proposal.keyCount))),
                       proposal.isLikely);
            }
        }
        if (place < rules.size()) {
            const auto use = std::ranges::find(uses, rules[place].keys,
                                               [](const WatchRuleUse& each) { return each.rule->keys; });
            addRow(rules[place],
                   use == uses.end() ? Format::unknown() : Format::count(static_cast<double>(use->keyCount)),
                   true);
        }
    }
    resize(960, std::min(250 + 40 * static_cast<int>(rows_.size()), 620));
}

void WatchRulesDialog::addRow(const WatchRule& rule, const QString& found, bool isUsed) {
    const QString name = text(rule.keys);
    const Row& line = rows_.emplace_back(Row{rule, new QCheckBox, lineEdit(tr("Pattern of %1").arg(name)),
                                             lineEdit(tr("Capacity of %1").arg(name), tr("unknown")),
                                             lineEdit(tr("Window of %1").arg(name), tr("unknown")),
                                             lineEdit(tr("Cost per call of %1").arg(name))});
    line.isUsed->setAccessibleName(tr("Watch %1").arg(name));
    line.isUsed->setChecked(isUsed);
    line.keys->setText(name);
    line.capacity->setText(figureText(rule.capacity));
    line.window->setText(windowText(rule));
    line.cost->setText(figureText(rule.costPerCall));
    for (QLineEdit* field : {line.capacity, line.window, line.cost}) {
        field->setFixedWidth(96);
        connect(field, &QLineEdit::textEdited, this, [this] { problem_->report({}); });
    }
    int place = 0;
    for (QWidget* part : std::initializer_list<QWidget*>{
             line.isUsed, line.keys, new Line("", inWords(watchKindWords[rule.kind])), new Line("dim", found),
             line.capacity, line.window, line.cost}) {
        grid_->addWidget(part, static_cast<int>(rows_.size()), place++);
    }
}

WatchRule WatchRulesDialog::ruleIn(const Row& line) {
    WatchRule rule = line.rule;
    rule.keys = line.keys->text().toStdString();
    rule.capacity = figureIn(line.capacity->text());
    rule.costPerCall = figureIn(line.cost->text()).value_or(1);
    if (const QString window = line.window->text().trimmed();
        window != windowText(line.rule) || rule.capacity != line.rule.capacity) {
        const bool isRate = window.endsWith("/s");
        rule.refillPerSecond = isRate ? figureIn(window.chopped(2)) : std::nullopt;
        rule.window = isRate || window.isEmpty() ? std::nullopt : std::optional(typedDuration(window));
    }
    return readWatchRules(writeWatchRules({rule})).front();
}

std::string WatchRulesDialog::document() const {
    WatchRules rules;
    for (const Row& line : rows_) {
        try {
            if (line.isUsed->isChecked()) {
                rules.push_back(ruleIn(line));
            }
        } catch (const BadInput& error) {
            const auto* inYaml = dynamic_cast<const YamlError*>(&error);
            throw BadInput("{}: {}", line.keys->text().toStdString(),
                           inYaml != nullptr ? inYaml->cause() : error.what());
        }
    }
    return writeWatchRules(rules);
}

void WatchRulesDialog::attempt(const std::function<void()>& action) {
    try {
        problem_->report({});
        action();
    } catch (const BadInput& error) {
        problem_->report(error.what());
    }
}

void WatchRulesDialog::pickImport() {
    pickYamlFile(this, windowTitle(), QFileDialog::AcceptOpen,
                 [this](const QString& path) { importFrom(path); });
}

void WatchRulesDialog::pickExport() {
    pickYamlFile(this, windowTitle(), QFileDialog::AcceptSave,
                 [this](const QString& path) { exportTo(path); });
}

void WatchRulesDialog::importFrom(const QString& path) {
    attempt([&] { showRules(readWatchRules(userFileText(path.toStdString())), {}); });
}

void WatchRulesDialog::exportTo(const QString& path) {
    attempt([&] {
        problem_->report(confirmSaved(this, path, saveFile(path, QByteArray::fromStdString(document()))));
    });
}

} // namespace headgate::ui
