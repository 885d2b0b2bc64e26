#pragma once

#include "core/ledger/totals.h"

namespace headgate {

struct Sample {
    struct Line {
        std::string name;
        Totals today;                        ///< Only its requests, input, output and spend are stored.
        std::optional<double> fill;          ///< Of its tightest limit, if it has one.
        std::optional<std::int64_t> allowed; ///< For a model: the requests a minute that it may make now.
    };

    Instant at;
    std::string day;
    Totals today;
    std::optional<double> fill; ///< Of everyone's tightest limit.
    std::vector<Line> models;
    std::vector<Line> users; ///< The heaviest, by their qualified names.
    /// If so, a user who is not listed has made no call today.
    bool listsAllUsers = false;
    std::vector<Line> groups; ///< By their keys: the plans and teams with limits, then the other teams.
    std::int64_t waiting = 0;
    Duration longestWait{};

    static constexpr std::size_t mostModels = 32;

    /// Whether the listed users have made all of today's calls.
    bool usersAddUp() const;
};

/// One resolution of the history: a ring of slots, each with the first sample that was taken in it.
struct Resolution {
    Duration step;
    std::int64_t slots;

    Duration reach() const { return step * slots; }
};

constexpr std::array<Resolution, 4> resolutions{{{1s, 1200}, {10s, 720}, {1min, 1560}, {15min, 3360}}};

} // namespace headgate
