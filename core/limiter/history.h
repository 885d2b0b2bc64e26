#pragma once

#include "core/limiter/inspection.h"

// History is a series of samples of the ledger and the buckets, which gateways take as they run. Usage
// over a span is the difference of two samples, so every resolution agrees with the ledger and no call
// pays for the charts.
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
    std::vector<Line> users; ///< The heaviest.
    /// If so, a user who is not listed has made no call today.
    bool listsAllUsers = false;
    std::vector<Line> groups; ///< The plans and teams that have limits, by their subjects' keys.
    std::int64_t waiting = 0;
    Duration longestWait{};

    static constexpr std::size_t mostModels = 32;
};

/// One resolution of the history: a ring of slots, each with the first sample that was taken in it.
struct Resolution {
    Duration step;
    std::int64_t slots;

    Duration reach() const { return step * slots; }
};

constexpr std::array<Resolution, 4> resolutions{{{1s, 1200}, {10s, 720}, {1min, 1560}, {15min, 3360}}};

struct Survey {
    Sample sample;
    Inspection inspection; ///< What the sample was made from: the shared subjects, and then the users.
};

/// Reads the shared subjects, today's top spenders and `moreUsers`.
Task<Survey> takeSurvey(Workspace& workspace, std::vector<std::string> moreUsers);

/// Stores the sample at each resolution at which a new slot has begun since `previous`.
Task<> storeSample(Workspace& workspace, const Sample& sample, Instant previous);

/// The samples of the slots from `from` to `to`, the oldest first. Slots in which no gateway ran have none.
Task<std::vector<Sample>> readSamples(Workspace& workspace, Resolution resolution, Instant from, Instant to);

/// The last sample of a day that is over, with the totals that the day ended on, for its own users and for
/// those of `later`.
Task<Sample> closeDay(Workspace& workspace, Sample last, const Sample& later);

} // namespace headgate
