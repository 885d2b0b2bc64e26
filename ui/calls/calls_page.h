#pragma once

#include "ui/calls/call_story_panel.h"
#include "ui/draft/policy_draft.h"
#include "ui/shell/page.h"
#include "ui/tables/data_table.h"

namespace headgate::ui {

/// What happened to that call?
class CallsPage : public Page {
    Q_OBJECT

public:
    CallsPage(Session& session, PolicyDraft& draft);

    PageQuery query() const override;
    void setQuery(const CallQuery& query);

protected:
    void present(const Status& status) override;

private:
    void readFilters();
    void showSelected();
    void offerModel(const std::string& name);
    void offerMend(const CallRecord& call);
    QString narrowing(const Status& status) const;

    PolicyDraft& draft_;
    CallQuery query_;
    QLineEdit* search_ = lineEdit(tr("Search calls"), tr("ID, user, model or limit"));
    QComboBox* outcome_;
    QPushButton* widen_ = button({});
    QPushButton* newer_ = button(tr("Show newer"));
    DataTable* table_;
    Line* summary_ = new Line("note");
    CallStoryPanel* story_ = new CallStoryPanel;
    std::shared_ptr<const CallsResult> listed_;
    std::string user_; ///< Of the selected call; qualified.
    std::string model_;
};

} // namespace headgate::ui
