#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

class QListWidget;

namespace headgate::ui {

/// Everyone, and the draft's plans, models, teams and users, to choose from. A search also offers a user
/// of just that name, who need not be in the policy yet.
class SubjectList : public QFrame {
    Q_OBJECT

public:
    explicit SubjectList(PolicyDraft& draft);

    const Subject& current() const { return current_; }
    void select(const Subject& subject);

Q_SIGNALS:
    void currentChanged();

private:
    void rebuild();
    void addGroup(const QString& heading, Subject::Kind kind, const std::vector<std::string_view>& names);
    void addItem(const Subject& subject, const QString& caption);

    PolicyDraft& draft_;
    QLineEdit* search_ = lineEdit(tr("Search, or name a user"), tr("Search, or name a user"));
    QListWidget* list_;
    Subject current_;
};

} // namespace headgate::ui
