#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/routing/ordered_list.h"
#include "ui/routing/prompt_trial.h"
#include "ui/routing/route_form.h"
#include "ui/shell/page.h"

namespace headgate::ui {

/// Where does "auto" go?
class RoutingPage : public Page {
    Q_OBJECT

public:
    RoutingPage(Session& session, PolicyDraft& draft);

    PageQuery query() const override;

protected:
    void present(const Status& status) override;

private:
    QFrame* tiersCard();
    QFrame* routesCard();
    void addRoute();
    void addTier();
    void changeRoutes(const std::function<void(std::vector<Route>&)>& action);
    void showTiers();
    void showRoutes();
    void showCurrentRoute();

    PolicyDraft& draft_;
    QVBoxLayout* tiers_ = new QVBoxLayout;
    QLineEdit* newTier_ = lineEdit(tr("Name of a new tier"), tr("Name of a new tier"));
    OrderedList* routes_ = new OrderedList(tr("Routes"));
    QAction* addRoute_ = nullptr;
    QLabel* unmatched_ = paragraph(
        "note",
        tr("A call to “auto” that no route matches is refused. End with a route that has no condition."));
    PromptTrial* trial_;
    QLabel* savings_ = paragraph("name");
    RouteForm* form_ = new RouteForm;
};

} // namespace headgate::ui
