#pragma once

#include "core/spend/spend_report.h"
#include "ui/theme/series_colors.h"
#include "ui/widgets/format.h"

namespace headgate::ui {

/// In the order in which the page offers them.
constexpr std::array<Dimension, 8> spendDimensions{Dimension::Team, Dimension::User, Dimension::Model,
                                                   Dimension::Plan, Dimension::Key,  Dimension::Service,
                                                   Dimension::Tag,  Dimension::Relay};

/// What the parts of the Spend page write alike.
class SpendWords {
    Q_DECLARE_TR_FUNCTIONS(SpendWords)

public:
    /// "team".
    static QString dimension(Dimension which);

    /// "team, then user".
    static QString grouping(const std::vector<Dimension>& by);

    /// To three significant digits, since a forecast has no more: "$13,900".
    static QString forecast(Money amount);

    /// "+24%", "−4%", "×12", "new".
    static QString change(double before, double after);

    /// "runs out 27 Jan", "runs out at 15:20", "used up"; empty for a budget that will last.
    static QString runningOut(const BucketStatus& budget, const Status& status);
};

/// Whether a budget is for a period about as long as the report's.
bool isForPeriod(const Limit& budget, const SpendReport& report);

/// Amber for a large rise.
Tone toneOfChange(double before, double after);

/// Of each of the total's rows. Those without a part of their own in the bars are grey.
std::vector<QColor> colorsOfRows(const SpendReport& report);

} // namespace headgate::ui
