#pragma once

#include "core/limiter/survey.h"
#include "core/trends/charts.h"

// Turns samples into what is charted. Samples come oldest first, and end with the live one.
namespace headgate {

using Samples = std::span<const Sample* const>;

/// One subject's usage and fill through a run of samples.
class Series {
public:
    Series(Samples samples, Subject subject);

    const Subject& subject() const { return subject_; }

    /// What was used between two samples, unless the subject was lost sight of on the way.
    std::optional<Totals> between(std::size_t first, std::size_t last) const;

    /// The same, but only since the subject was last found again.
    std::optional<Totals> knownBetween(std::size_t first, std::size_t last) const;

    /// What is known to have been used since an instant, and for how long it is known.
    std::pair<Totals, Duration> since(Instant instant) const;

    std::optional<Money> spentToday(std::size_t index) const { return steps_[index].spentToday; }
    std::optional<double> fill(std::size_t index) const { return steps_[index].fill; }
    std::optional<std::int64_t> allowed(std::size_t index) const { return steps_[index].allowed; }

private:
    struct Step {
        Totals running;
        std::size_t knownSince = 0;
        std::optional<Money> spentToday;
        std::optional<double> fill;
        std::optional<std::int64_t> allowed;
    };

    void knowUnusedToday();

    Samples samples_;
    Subject subject_;
    std::vector<Step> steps_;
};

/// The at most eight models, users or teams that count for most since `from`, by calls or by spend.
std::vector<Subject> leadingSubjects(Samples samples, Grouping grouping, Instant from);

/// Fills in every line but those of spend and of the journal, from `charts.from` on. `step` is the samples'
/// spacing.
void addRateLines(Charts& charts, Samples samples, Duration step, const std::vector<Subject>& subjects);

/// Fills in the lines of spend, from `charts.spendFrom` on.
void addSpendLines(Charts& charts, Samples samples, const std::vector<Subject>& subjects);

} // namespace headgate
