#include "ui/models/cost_calculator.h"

#include "ui/widgets/typed.h"

#include <QGridLayout>

namespace headgate::ui {

CostCalculator::CostCalculator() {
    setProperty("role", "card");
    auto* fields = new QGridLayout;
    fields->setSpacing(8);
    for (int index = 0; const auto& [field, example] :
                        {std::pair(calls_, "100k"), {input_, "1500"}, {output_, "300"}, {cached_, "0"}}) {
        field->setText(example);
        fields->addLayout(captioned(field), index / 2, index % 2);
        ++index;
        connect(field, &QLineEdit::textChanged, this, &CostCalculator::read);
    }
    QVBoxLayout* layout = column(this, 15, 8);
    layout->addWidget(new Line("heading", tr("Your workload")));
    layout->addWidget(paragraph("note", tr("The table's last column has its monthly cost on each model.")));
    layout->addLayout(fields);
    layout->addWidget(problem_);
    read();
}

void CostCalculator::read() {
    const auto count = [](const QLineEdit* field) { return typedCount(field->text()); };
    try {
        const Workload typed{count(calls_), {count(input_), count(output_), count(cached_)}};
        if (typed.each.cached > typed.each.input ||
            std::max(typed.each.input, typed.each.output) > mostTokensPerCall) {
            throw BadInput("{}",
                           tr("A call has at most 100 million tokens, and no more cached than it has in.")
                               .toStdString());
        }
        workload_ = typed;
        problem_->report({});
    } catch (const BadInput& error) {
        workload_.reset();
        problem_->report(error.what());
    }
    Q_EMIT changed();
}

} // namespace headgate::ui
