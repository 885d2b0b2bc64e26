#pragma once

#include "core/base/report_row.h"
#include "core/base/time.h"
#include "core/base/words.h"
#include "core/policy/price.h"

#include <memory>

namespace headgate {

/// A failed row cost nothing. An unanswered one was sent, and may have been billed.
enum class RowStatus { Answered, Failed, Unanswered };
constexpr Words<RowStatus, 3> rowStatusWords{"a status", {"answered", "failed", "unanswered"}};

/// One line of a results file.
struct RowResult {
    std::string id;
    std::string fingerprint;
    RowStatus status = RowStatus::Unanswered;
    std::string model;
    std::string text;
    std::string finishReason;
    std::optional<Usage> usage;
    std::optional<Money> cost;
    std::optional<Duration> took;
    std::string callId;
    std::string error;

    /// All but the id and the fingerprint.
    ReportRow details() const;

    /// With its line ending. `response` is JSON without line breaks, or empty.
    std::string line(const std::string& response = {}) const;

    /// Nothing unless it is such a line.
    static std::optional<RowResult> parse(std::string_view line);
};

using RowResultPtr = std::shared_ptr<const RowResult>;

/// The latest result of each row of a batch, null where there is none.
class BatchResults {
public:
    BatchResults() = default;
    explicit BatchResults(std::size_t rows) : results_(rows) {}

    void set(std::size_t row, RowResultPtr result);

    const RowResultPtr& operator[](std::size_t row) const { return results_[row]; }
    std::size_t size() const { return results_.size(); }
    std::int64_t count(RowStatus status) const { return counts_.at(static_cast<std::size_t>(status)); }
    std::int64_t unsent() const;

    /// Of every result that was set, replaced or not.
    Money cost() const { return cost_; }

    /// The rows that a run sends: those without a result, and then those that may be tried again.
    std::vector<std::size_t> due(bool resendsUnanswered) const;

private:
    std::vector<RowResultPtr> results_;
    std::array<std::int64_t, 3> counts_{};
    Money cost_;
};

} // namespace headgate
