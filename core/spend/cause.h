#pragma once

#include "core/base/money.h"
#include "core/base/words.h"

#include <QDate>

#include <optional>

namespace headgate {

/// A part of the difference between two periods' spend.
struct Cause {
    enum class Reason { Calls, Prompts, Replies, Caching, CallFees, Model, Price, New, Stopped, Rest };

    Reason reason = Reason::Rest;
    Money amount;
    /// Whom it concerns. Each is left out if the cause is not that narrow.
    std::string user; ///< The qualified name.
    std::optional<std::string> team;
    std::string model;
    QDate since; ///< Valid if it began within the period.

    std::string title;       ///< "nightly-etl on gpt-4.1".
    std::string explanation; ///< "Prompts 3.1 times as long since 12 January".
};

constexpr Words<Cause::Reason, 10> reasonWords{
    "a reason",
    {"calls", "prompts", "replies", "caching", "fees", "model", "price", "new", "stopped", "rest"}};

} // namespace headgate
