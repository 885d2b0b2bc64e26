#pragma once

#include "ui/calls/call_filter_bar.h"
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
    void readOrder();
    void startOver();
    void showProgress(const CallList& latest, const Status& status);
    void showSelected();
    void offerModel(const std::string& name);
    void offerMend(const CallRecord& call);

    PolicyDraft& draft_;
    CallFilterBar* filters_;
    QPushButton* newer_ = button(tr("Show newer"));
    DataTable* table_;
    Line* summary_ = new Line("note");
    Gauge* progress_ = new Gauge;
    QPushButton* stop_ = button({}, "link");
    CallStoryPanel* story_ = new CallStoryPanel;
    std::shared_ptr<const CallList> listed_;
    bool isStopped_ = false;
    std::string user_; ///< Of the selected call; qualified.
    std::string model_;
};

} // namespace headgate::ui
