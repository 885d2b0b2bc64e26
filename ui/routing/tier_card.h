#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/routing/ordered_list.h"

namespace headgate::ui {

/// One tier's models, in order of preference.
class TierCard : public QFrame {
    Q_OBJECT

public:
    TierCard(PolicyDraft& draft, const std::string& name);

private:
    void change(const std::function<void(Tier&)>& action);
    void refresh();

    PolicyDraft& draft_;
    std::string name_;
    OrderedList* models_;
    QComboBox* add_ = comboBox(tr("Add a model"));
};

} // namespace headgate::ui
