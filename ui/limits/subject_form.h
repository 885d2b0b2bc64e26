#pragma once

#include "ui/limits/limit_list.h"
#include "ui/limits/price_settings.h"

namespace headgate::ui {

/// All that the draft says about everyone, or about one plan, model, team or user.
class SubjectForm : public QWidget {
    Q_OBJECT

public:
    SubjectForm(PolicyDraft& draft, Subject subject);

    void present(const BucketList& buckets);
    void addLimit() {
        if (!lists_.isEmpty()) {
            lists_.first()->addNew();
        }
    }

    /// Withdraws any problem that its input raised, before the form is thrown away.
    void retire();

Q_SIGNALS:
    void renameRequested();

private:
    void addHeading(const QString& title, const QString& note, const QList<QWidget*>& tools = {});
    /// For an edit after which the form must be filled again.
    QPushButton* editButton(const QString& caption, PolicyDraft::Edit change);
    QList<QWidget*> entryButtons();
    void addTariff(const TariffName& tariff);
    void addModelSettings();
    void addList(bool perUser = false);
    void addMembership();
    void addSettings();
    SettingFields& addSection(const QString& title, const QString& note, const QList<QWidget*>& tools = {});
    QComboBox* nameChooser(const QString& caption, const QString& none, const QStringList& names,
                           std::string User::* field);

    PolicyDraft& draft_;
    Subject subject_;
    QVBoxLayout* layout_;
    QList<LimitList*> lists_;
    QList<QWidget*> editors_; ///< Those that may have raised a problem.
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
