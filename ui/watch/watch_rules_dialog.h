#pragma once

#include "core/session/session.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>
#include <QDialog>
#include <QGridLayout>

namespace headgate::ui {

/// Lets the operator choose among rules and proposals, and give what the keys do not store.
class WatchRulesDialog : public QDialog {
    Q_OBJECT

public:
    WatchRulesDialog(QWidget* parent, Session& session);

    void pickImport();
    void pickExport();
    void importFrom(const QString& path);
    void exportTo(const QString& path);

private:
    struct Row {
        WatchRule rule;
        QCheckBox* isUsed;
        QLineEdit* keys;
        QLineEdit* capacity;
        QLineEdit* window;
        QLineEdit* cost;
    };

    void showRules(const WatchRules& rules, const std::vector<WatchProposal>& proposals);
    void addRow(const WatchRule& rule, const QString& found, bool isUsed);
    /// These throw BadInput.
    static WatchRule ruleIn(const Row& line);
    std::string document() const;
    void attempt(const std::function<void()>& action);

    Session& session_;
    std::vector<Row> rows_;
    QGridLayout* grid_ = new QGridLayout;
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
