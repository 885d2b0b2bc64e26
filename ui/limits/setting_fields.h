#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

class QGridLayout;

namespace headgate::ui {

/// Captioned fields, three to a row, each of which edits one thing in the draft as it is typed.
class SettingFields : public QWidget {
public:
    /// It throws BadInput if the text makes no sense.
    using Store = std::function<void(Policy&, const QString& typed)>;

    explicit SettingFields(PolicyDraft& draft);

    QLineEdit* add(const QString& caption, const QString& value, Store store,
                   const QString& placeholder = {});
    void addChoice(const QString& caption, const QStringList& choices, qsizetype current,
                   std::function<void(Policy&, int chosen)> store);

private:
    void place(QWidget* field);
    void take(QWidget* field, const QString& typed, const Store& store);

    PolicyDraft& draft_;
    QGridLayout* grid_;
    int count_ = 0;
    QMap<QWidget*, QString> problems_;
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
