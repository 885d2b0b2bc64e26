#pragma once

#include "core/client/prompt_rows.h"
#include "core/client/row_result.h"
#include "core/policy/policy.h"

namespace headgate {

/// What is to be sent, and where its results go.
struct BatchOrder {
    QString file; ///< If it is empty, `prompt` is sent so many `times`.
    std::string prompt;
    std::int64_t times = 1;
    ChatPrompt defaults{.priority = Priority::Batch};
    QString resultsPath;
    bool resendsUnanswered = false;
};

// Each throws BadInput.
inline std::int64_t parseTimes(const std::string& text) {
    return parseCount(text, Prompts::mostRows);
}
inline std::int64_t parseConcurrency(const std::string& text) {
    return parseCount(text, 256);
}
inline std::int64_t parseRate(const std::string& text) {
    return parseCount(text, 1'000'000);
}

/// Of the rows that are due.
struct BatchEstimate {
    Money likely;
    Money most;
    std::int64_t refused = 0; ///< Rows that the policy lets go nowhere.
    std::string firstRefusal;
};

struct BatchPlan {
    BatchOrder order;
    Prompts prompts;
    BatchResults earlier;
    std::int64_t due = 0;
    std::optional<BatchEstimate> estimate;
};

using BatchPlanPtr = std::shared_ptr<const BatchPlan>;

/// Reads the prompts and any earlier results, and with a policy prices the rest. Sends and writes nothing.
/// Throws BadInput.
BatchPlanPtr planBatch(const BatchOrder& order, const PolicyPtr& policy);

} // namespace headgate
