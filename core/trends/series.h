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

    std::optional<Money> spentToday(std::size_t index) const;
    std::optional<double> fill(std::size_t index) const;
    std::optional<std::int64_t> allowed(std::size_t index) const;

private:
    struct Step {
        const Sample::Line* line = nullptr; ///< Null if the sample does not tell of the subject.
        std::size_t knownUntil = 0;         ///< The first sample from here on that does not.
    };

    void stepBack() const;
    const Step& stepAt(std::size_t index) const;
    const Sample::Line* lineIn(const Sample& sample) const;
    /// For a sample that tells of the subject.
    const Totals& todayAt(std::size_t index) const;

    Samples samples_;
    Subject subject_;
    std::string name_; ///< As samples have it.
    /// The newest first. Most series are asked only about their last minutes, and most teams are in no
    /// sample, so the samples are looked at only as far back as is needed.
    mutable std::vector<Step> steps_;
    /// Among those, the samples after which the subject's totals start again, as they do at midnight.
    mutable std::vector<std::size_t> lastBeforeZero_;
    mutable bool isYetToCall_ = false;     ///< At the oldest step, for a user who was new later that day.
    mutable std::size_t lastPosition_ = 0; ///< Of the subject's line in its sample.
    std::size_t knownSince_ = 0;           ///< Up to the live sample.
};

/// The at most eight models, users or teams that count for most since `from`, by calls or by spend.
std::vector<Subject> leadingSubjects(Samples samples, Grouping grouping, Instant from);

/// Fills in every line but those of spend and of the journal, from `charts.from` on. `step` is the samples'
/// spacing.
void addRateLines(Charts& charts, Samples samples, Duration step, const std::vector<Subject>& subjects);

/// Fills in the lines of spend, from `charts.spendFrom` on.
void addSpendLines(Charts& charts, Samples samples, const std::vector<Subject>& subjects);

} // namespace headgate
