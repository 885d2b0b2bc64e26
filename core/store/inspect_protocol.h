#pragma once

#include "core/base/money.h"
#include "core/store/flat.h"
#include "core/store/packed.h"

// What resources/lua/scripts/inspect.lua is sent, and what it answers, in the manner of protocol.h.
namespace headgate {

struct InspectedModel {
    std::int64_t position = 0; ///< Among the subjects.
    std::int64_t leastScale = 0;
    std::int64_t mostScale = 0;
};
BOOST_DESCRIBE_STRUCT(InspectedModel, (), (position, leastScale, mostScale))

struct InspectOrder {
    std::vector<std::string> subjects;
    std::vector<std::int64_t> lists;
    std::vector<InspectedModel> models;
};
BOOST_DESCRIBE_STRUCT(InspectOrder, (), (subjects, lists, models))

/// Flat.
struct SubjectRow {
    std::string givenPlan;
    std::int64_t inFlight = 0;
    Money held;
    std::int64_t budgetUsed = 0; ///< In millionths.
    std::int32_t buckets = 0;    ///< So many BucketRows follow.
};
BOOST_DESCRIBE_STRUCT(SubjectRow, (), (givenPlan, inFlight, held, budgetUsed, buckets))

/// Flat.
struct BucketRow {
    std::int64_t used = 0;
    std::int64_t held = 0;
    Duration untilFull{};
    std::int32_t details = 0; ///< Among the result's.
};
BOOST_DESCRIBE_STRUCT(BucketRow, (), (used, held, untilFull, details))

/// What most buckets under one limit have in common.
struct BucketDetails {
    std::int64_t amount = 0;
    std::int64_t capacity = 0;
    std::int64_t granted = 0;
    Duration pausedFor{};
    std::int64_t wouldRefuse = 0;
    bool isAheadOfPace = false;
    std::int64_t waiting = 0;
    std::optional<Instant> waitingSince;
};
BOOST_DESCRIBE_STRUCT(BucketDetails, (),
                      (amount, capacity, granted, pausedFor, wouldRefuse, isAheadOfPace, waiting,
                       waitingSince))

struct WriterRow {
    std::string name;
    std::string report;
    Duration silentFor{};
};
BOOST_DESCRIBE_STRUCT(WriterRow, (), (name, report, silentFor))

struct AdaptationRow {
    std::int64_t scale = 0; ///< In millionths.
    std::optional<Instant> pushedBackAt;
    std::int64_t pushedBackWith = 0;
    bool followsHeaders = false;
    bool answersLate = false;
    std::optional<Instant> quotaSpentAt;
};
BOOST_DESCRIBE_STRUCT(AdaptationRow, (),
                      (scale, pushedBackAt, pushedBackWith, followsHeaders, answersLate, quotaSpentAt))

struct LossRow {
    Instant at;
    std::string what;
};
BOOST_DESCRIBE_STRUCT(LossRow, (), (at, what))

struct InspectResult {
    std::vector<WriterRow> writers;
    std::string readings;
    std::vector<BucketDetails> details;
    std::vector<AdaptationRow> adaptations;
    std::string lapsed; ///< JournalRecords.
    std::optional<LossRow> loss;
};
BOOST_DESCRIBE_STRUCT(InspectResult, (), (writers, readings, details, adaptations, lapsed, loss))

} // namespace headgate
