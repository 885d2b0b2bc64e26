#include "ui/routing/route_form.h"

#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

#include <QFormLayout>

#include <algorithm>

namespace headgate::ui {
namespace {

template <typename Enum>
void check(const std::array<QCheckBox*, 3>& boxes, const std::vector<Enum>& values) {
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        boxes.at(index)->setChecked(std::ranges::contains(values, static_cast<Enum>(index)));
    }
}

template <typename Enum>
std::vector<Enum> checked(const std::array<QCheckBox*, 3>& boxes) {
    std::vector<Enum> values;
    for (std::size_t index = 0; index < boxes.size(); ++index) {
        if (boxes.at(index)->isChecked()) {
            values.push_back(static_cast<Enum>(index));
        }
    }
    return values;
}

} // namespace

RouteForm::RouteForm() {
    setProperty("role", "well");
    auto* form = new QFormLayout(this);
    form->setContentsMargins(13, 13, 13, 13);
    form->setSpacing(9);
    form->addRow(new Line("field", tier_->accessibleName()), tier_);
    for (const auto& [caption, boxes] :
         {std::pair(tr("Priority is"), priorities_), std::pair(tr("The call has"), features_)}) {
        form->addRow(new Line("dim", caption), row({boxes[0], boxes[1], boxes[2], nullptr}, 8));
        for (QCheckBox* box : boxes) {
            connect(box, &QCheckBox::clicked, this, &RouteForm::publish);
        }
    }
    for (QLineEdit* edit : {plans_, matches_, inputOver_, budgetOver_}) {
        form->addRow(new Line("field", edit->accessibleName()), edit);
        connect(edit, &QLineEdit::textEdited, this, &RouteForm::publish);
    }
    form->addRow(problem_);
    connect(tier_, &QComboBox::activated, this, &RouteForm::publish);
}

void RouteForm::fill(const Route& route, const Policy& policy) {
    setItems(tier_, stringList(policy.tiers.names()));
    tier_->setCurrentIndex(tier_->findText(text(route.tier)));
    check(priorities_, route.priorities);
    check(features_, route.has);
    plans_->setText(text(joined(route.plans)));
    matches_->setText(route.matches ? text(route.matches->source()) : QString());
    inputOver_->setText(route.inputTokensOver ? editable(*route.inputTokensOver) : QString());
    budgetOver_->setText(route.budgetUsedOver ? editablePercent(*route.budgetUsedOver) + '%' : QString());
    problem_->report({});
    Q_EMIT problemChanged({});
}

Route RouteForm::read() const {
    Route route{.tier = tier_->currentText().toStdString(),
                .priorities = checked<Priority>(priorities_),
                .has = checked<Feature>(features_)};
    route.plans = typedNames(plans_->text());
    if (!matches_->text().isEmpty()) {
        route.matches = Pattern(matches_->text().toStdString());
    }
    if (const QString tokens = inputOver_->text().trimmed(); !tokens.isEmpty()) {
        route.inputTokensOver = typedCount(tokens);
    }
    if (const QString percent = budgetOver_->text().remove('%').trimmed(); !percent.isEmpty()) {
        route.budgetUsedOver = typedShare(percent);
    }
    return route;
}

void RouteForm::publish() {
    try {
        Q_EMIT edited(read());
        problem_->report({});
    } catch (const BadInput& error) {
        problem_->report(error.what());
    }
    Q_EMIT problemChanged(problem_->text());
}

} // namespace headgate::ui
