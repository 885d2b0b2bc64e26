#pragma once

#include "core/policy/price_source.h"
#include "ui/charts/chart_card.h"
#include "ui/draft/policy_draft.h"
#include "ui/models/cost_calculator.h"
#include "ui/shell/page.h"
#include "ui/tables/data_table.h"
#include "ui/widgets/fact_list.h"

namespace headgate::ui {

/// What does each cost, and is it healthy?
class ModelsPage : public Page {
    Q_OBJECT

public:
    ModelsPage(Session& session, PolicyDraft& draft, TimeFocus& focus);

    PageQuery query() const override;
    void select(const std::string& name);

    /// Puts the prices of a LiteLLM list into the draft.
    void importPrices(const QString& path);

protected:
    void present(const Status& status) override;

private:
    QFrame* modelCard();
    void takePrices(const PriceSource& source);
    void showModel(const Status& status);
    void showGateways(const Status& status);
    Subject subject() const { return {Subject::Kind::Model, model_}; }

    PolicyDraft& draft_;
    TimeFocus& focus_;
    std::string model_;
    DataTable* table_;
    Banner* imported_ = new Banner;
    Line* name_ = new Line("heading");
    QLabel* price_ = paragraph("note");
    QLabel* pace_ = paragraph("dim");
    QPushButton* block_ = nullptr;
    ChartCard* allowed_;
    CostCalculator* calculator_ = new CostCalculator;
    FactList* gateways_ = new FactList(tr("Gateways"));
};

} // namespace headgate::ui
