#pragma once

#include "ui/limits/subject_form.h"
#include "ui/limits/subject_list.h"
#include "ui/shell/page.h"

namespace headgate::ui {

/// What if I change this?
class LimitsPage : public Page {
    Q_OBJECT

public:
    LimitsPage(Session& session, PolicyDraft& draft);

    /// Shows everyone instead if the draft has no such plan, model or team.
    void select(const Subject& subject);
    PageQuery query() const override;

protected:
    void present(const Status& status) override;

private:
    void addSubjectCommands();
    void addDraftCommands(QWidget* review);
    void addFileCommand(const QString& caption, const QString& title, bool saves);
    void importFrom(const QString& path);
    void exportTo(const QString& path);
    void showForm();

    PolicyDraft& draft_;
    SubjectList* subjects_;
    QVBoxLayout* formPlace_ = nullptr;
    SubjectForm* form_ = nullptr;
};

} // namespace headgate::ui
