#pragma once

#include "core/policy/limit.h"
#include "core/store/flat.h"

// The values of the hash `subjects`, and their parts. All but BucketHead are flat. docs/redis.md describes
// the keys.
namespace headgate {

/// The version of the layout in Redis that this program writes.
constexpr std::int64_t workspaceFormat = 2;

/// A SubjectRecord's basis when its totals are not to be trusted at all.
constexpr std::int64_t noBasis = -1;

/// A SubjectRecord's given plan when a service has said that the user has none.
constexpr std::string_view emptyGivenPlan = "\n";

/// Its field is the subject's key or, for a subject's limits on one model, that key, a tab and the model's
/// ID. The record's buckets follow it, each in the type of its algorithm. The fields that every call changes
/// come first, so that a script can copy the others unread.
struct SubjectRecord {
    std::uint8_t format = workspaceFormat;
    Instant seenAt;
    std::int64_t requests = 0;
    std::int64_t tokens = 0;
    std::int64_t cached = 0;
    Money usd;
    std::int32_t heldCalls = 0;
    std::int64_t heldTokens = 0;
    Money heldUsd;
    Money heldEstimate;
    QDate day; ///< Of the four totals.
    /// The rules' stamp when the totals were last taken from the ledger; 0 if they have counted from the
    /// start.
    std::int64_t basis = 0;
    std::int32_t calendars = 0; ///< The calendarFlag of each calendar limit that has admitted a call.
    std::int32_t bucketCount = 0;
    bool chargesEndings = false; ///< One of its buckets counts tokens or money by itself.
    std::string givenPlan;       ///< Empty if no service has given one.
    std::string past;            ///< PastTotals, or empty.
    std::string tickets;         ///< The queues that wait for its buckets. Only Lua reads them.
    std::string olderHolds;      ///< OlderHolds for each earlier day that has calls in flight.
    std::string relay;           ///< For a model, RelayTraffic.
};
BOOST_DESCRIBE_STRUCT(SubjectRecord, (),
                      (format, seenAt, requests, tokens, cached, usd, heldCalls, heldTokens, heldUsd,
                       heldEstimate, day, basis, calendars, bucketCount, chargesEndings, givenPlan, past,
                       tickets, olderHolds, relay))

/// What the current week and month used before today. The unconfirmed sums include today.
struct PastTotals {
    std::int64_t weekRequests = 0;
    std::int64_t weekTokens = 0;
    std::int64_t weekCached = 0;
    Money weekUsd;
    std::int64_t monthRequests = 0;
    std::int64_t monthTokens = 0;
    std::int64_t monthCached = 0;
    Money monthUsd;
    Money dayUnconfirmed;
    Money weekUnconfirmed;
    Money monthUnconfirmed;
    QDate farthestDay; ///< Set once the clock has stepped back over midnight.
};
BOOST_DESCRIBE_STRUCT(PastTotals, (),
                      (weekRequests, weekTokens, weekCached, weekUsd, monthRequests, monthTokens, monthCached,
                       monthUsd, dayUnconfirmed, weekUnconfirmed, monthUnconfirmed, farthestDay))

struct OlderHolds {
    QDate day;
    std::int32_t heldCalls = 0;
    std::int64_t heldTokens = 0;
    Money heldUsd;
    Money heldEstimate;
};
BOOST_DESCRIBE_STRUCT(OlderHolds, (), (day, heldCalls, heldTokens, heldUsd, heldEstimate))

/// What seldom changes in a bucket, and is the same in most buckets of one limit. It is packed, since most of
/// its numbers are 0.
struct BucketHead {
    std::string id; ///< Limit::bucketId without the model.
    Unit unit = Unit::Requests;
    bool countsCached = true;
    Duration span{};
    Instant refilledAt;
    std::int64_t granted = 0;
    Instant grantEndsAt;
    std::int64_t wouldRefuse = 0;
};
BOOST_DESCRIBE_STRUCT(BucketHead, (),
                      (id, unit, countsCached, span, refilledAt, granted, grantEndsAt, wouldRefuse))

/// What all algorithms' buckets begin with.
struct Bucket {
    Algorithm algorithm = Algorithm::Concurrency;
    std::string head; ///< A BucketHead.
    Instant takenAt;
};
BOOST_DESCRIBE_STRUCT(Bucket, (), (algorithm, head, takenAt))

/// The leaky bucket's too.
struct TokenBucket : Bucket {
    std::int64_t missing = 0;
    std::int64_t carry = 0; ///< The part of one unit that has come back, times the span.
    Instant updatedAt;
    std::int64_t rate = 0; ///< Units in a span.
};
BOOST_DESCRIBE_STRUCT(TokenBucket, (Bucket), (missing, carry, updatedAt, rate))

struct Slice {
    Instant expiresAt;
    std::int64_t amount = 0;
};
BOOST_DESCRIBE_STRUCT(Slice, (), (expiresAt, amount))

struct SlidingWindow : Bucket {
    std::int64_t total = 0;
    Instant dueAt;      ///< When the next call would go if all went evenly spaced.
    std::string slices; ///< The oldest first.
};
BOOST_DESCRIBE_STRUCT(SlidingWindow, (Bucket), (total, dueAt, slices))

struct FixedWindow : Bucket {
    std::int64_t used = 0;
    Instant endsAt;
};
BOOST_DESCRIBE_STRUCT(FixedWindow, (Bucket), (used, endsAt))

struct CalendarBucket : Bucket {
    std::int64_t forgiven = 0; ///< By a reset.
    QDate forgivenIn;          ///< The first day of that period.
};
BOOST_DESCRIBE_STRUCT(CalendarBucket, (Bucket), (forgiven, forgivenIn))

/// What every call to a model counts. Rates are calls a second, and delays microseconds.
struct RelayTraffic {
    Instant countedSince;
    std::int64_t count = 0;
    Instant earlierSince;
    std::int64_t earlierCount = 0;
    double configured = 0;
    double usualDelay = 0;
    double recentDelay = 0;
    Instant quotaSpentAt;
    Instant slowedUntil; ///< Until then, its calls go one by one.
    std::string pace;    ///< RelayPace, or empty.
};
BOOST_DESCRIBE_STRUCT(RelayTraffic, (),
                      (countedSince, count, earlierSince, earlierCount, configured, usualDelay, recentDelay,
                       quotaSpentAt, slowedUntil, pace))

/// What a relay's push-back has led to. resources/lua/modules/adaptive.lua explains the fields.
struct RelayPace {
    double ceiling = 0;
    double progress = 0;
    Instant progressedAt;
    Instant cutAt;
    std::int32_t streak = 0;
    std::int32_t cause = 0;
    double reference = 0;
    double floor = 0;
    Instant pausedUntil;
    double hint = 0;
    Instant hintEndsAt;
    Instant hintedPause;
};
BOOST_DESCRIBE_STRUCT(RelayPace, (),
                      (ceiling, progress, progressedAt, cutAt, streak, cause, reference, floor, pausedUntil,
                       hint, hintEndsAt, hintedPause))

/// The subject's key for its limits on all models, or else the name of its record for that one.
inline std::string recordName(const std::string& subjectKey, const std::string& modelId) {
    return modelId.empty() ? subjectKey : subjectKey + '\t' + modelId;
}

/// The subject's key within the name of any of its records.
inline std::string_view subjectKeyIn(std::string_view recordName) {
    return recordName.substr(0, recordName.find('\t'));
}

/// The bit of SubjectRecord::calendars for a bucket of this kind; 0 if no calendar limit can have one.
std::int32_t calendarFlag(Unit unit, Duration span, Mode mode);

/// Whether the scripts can read these bytes as a SubjectRecord and its buckets.
bool isWholeSubjectRecord(std::string_view bytes);

} // namespace headgate
