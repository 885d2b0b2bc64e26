#pragma once

#include "ui/limits/limit_list.h"
#include "ui/limits/setting_fields.h"

namespace headgate::ui {

/// All that the draft says about everyone, or about one plan, model, team or user.
class SubjectForm : public QWidget {
    Q_OBJECT

public:
    SubjectForm(PolicyDraft& draft, Subject subject);

    void present(const Snapshot& snapshot);

    /// Withdraws any problem that its input raised, before the form is thrown away.
    void retire();

private:
    void addHeading(const QString& title, const QString& note);
    void addList(bool perUser = false);
    void addMembership();
    void addSettings();
    SettingFields& addSection(const QString& title, const QString& note);
    QComboBox* nameChooser(const QString& caption, const QString& none, const QStringList& names,
                           std::string User::*field);

    PolicyDraft& draft_;
    Subject subject_;
    QVBoxLayout* layout_;
    QList<LimitList*> lists_;
    QList<SettingFields*> settings_;
};

} // namespace headgate::ui
