#include "core/migration/old_subjects.h"

#include "core/migration/old_fields.h"
#include "core/store/packed.h"

#include <algorithm>
#include <charconv>
#include <ranges>

namespace headgate {
namespace {

struct WholeRecord : SubjectRecord {
    std::string buckets;

    std::string bytes() const { return flatten<SubjectRecord>(*this) + buckets; }
};

/// Of a bucket whose ID is such as "u86400" or "t604800w".
std::int32_t calendarFlagOf(std::string_view id) {
    const std::size_t unit = id.empty() ? std::string_view::npos : std::string_view("rtuc").find(id.front());
    if (unit == std::string_view::npos) {
        throw DamagedRecord();
    }
    std::int32_t seconds = 0;
    std::from_chars(id.data() + 1, id.data() + id.size(), seconds);
    return calendarFlag(static_cast<Unit>(unit), seconds * 1s,
                        id.ends_with('w') ? Mode::Watch : Mode::Enforce);
}

std::string flatBucket(const Bucket& common, OldFields& state) {
    switch (common.algorithm) {
    case Algorithm::TokenBucket:
    case Algorithm::LeakyBucket: {
        TokenBucket bucket{common};
        state >> bucket.missing >> bucket.carry >> bucket.updatedAt >> bucket.rate;
        return flatten(bucket);
    }
    case Algorithm::SlidingWindow: {
        SlidingWindow bucket{common};
        for (state >> bucket.total >> bucket.dueAt; !state.atEnd();) {
            if (const Slice slice{state.next<Instant>(), state.next<std::int64_t>()}; slice.amount > 0) {
                appendFlat(bucket.slices, slice);
            }
        }
        return flatten(bucket);
    }
    case Algorithm::FixedWindow: {
        FixedWindow bucket{common};
        state >> bucket.used >> bucket.endsAt;
        return flatten(bucket);
    }
    case Algorithm::Calendar: {
        CalendarBucket bucket{common};
        state >> bucket.forgiven >> bucket.forgivenIn;
        return flatten(bucket);
    }
    case Algorithm::Concurrency:
        return flatten(common);
    }
    throw DamagedRecord();
}

/// A calendar or concurrency bucket that had nothing to keep was stored as `true`.
void addBucket(WholeRecord& record, std::string id, OldFields& buckets) {
    if (!buckets.nextIsArray()) {
        buckets.skip();
        record.calendars |= calendarFlagOf(id);
        return;
    }
    OldFields fields = buckets.array();
    Bucket bucket;
    BucketHead head{.id = std::move(id)};
    (fields >> bucket.algorithm >> head.unit).skip() >> head.countsCached >> head.span >> bucket.takenAt >>
        head.wouldRefuse >> head.granted >> head.grantEndsAt >> head.refilledAt;
    bucket.head = pack(head);
    record.buckets += flatBucket(bucket, fields);
    ++record.bucketCount;
    if (bucket.algorithm == Algorithm::Calendar) {
        record.calendars |= calendarFlagOf(head.id);
    } else if (bucket.algorithm != Algorithm::Concurrency && head.unit != Unit::Requests) {
        record.chargesEndings = true;
    }
}

template <typename Holder>
void addHeld(Holder& sum, const OlderHolds& held) {
    sum.heldCalls += held.heldCalls;
    sum.heldTokens += held.heldTokens;
    sum.heldUsd += held.heldUsd;
    sum.heldEstimate += held.heldEstimate;
}

void addHolds(SubjectRecord& record, OlderHolds held) {
    addHeld(record, held);
    if (held.day == record.day) {
        return;
    }
    std::string otherDays;
    for (std::string_view rest = record.olderHolds; !rest.empty();) {
        const auto earlier = takeFlat<OlderHolds>(rest);
        earlier.day == held.day ? addHeld(held, earlier) : appendFlat(otherDays, earlier);
    }
    record.olderHolds = otherDays + flatten(held);
}

std::string flatRelay(OldFields fields) {
    if (fields.atEnd()) {
        return {};
    }
    RelayTraffic traffic;
    RelayPace pace;
    fields >> traffic.countedSince >> traffic.count >> traffic.earlierSince >> traffic.earlierCount >>
        traffic.configured >> pace.ceiling >> pace.reference >> pace.progress >> pace.progressedAt >>
        pace.cutAt >> pace.cause >> pace.pausedUntil >> pace.streak >> pace.hint >> pace.hintEndsAt >>
        pace.hintedPause >> traffic.usualDelay >> traffic.recentDelay >> traffic.quotaSpentAt >> pace.floor;
    constexpr Instant forEver{Duration(std::int64_t{1} << 53)};
    traffic.slowedUntil = pace.ceiling > 0 ? forEver : std::max(pace.hintEndsAt, pace.pausedUntil);
    traffic.pace = flatten(pace);
    return flatten(traffic);
}

void setTotals(SubjectRecord& record, const CurrentTotals& totals) {
    static const std::string nothing = flatten(PastTotals());
    const Totals& today = totals.today;
    const Totals week = Totals(totals.week).add(today, -1);
    const Totals month = Totals(totals.month).add(today, -1);
    record.requests = today.requests;
    record.tokens = today.tokens();
    record.cached = today.cached;
    record.usd = today.spent;
    record.past = flatten(PastTotals{week.requests, week.tokens(), week.cached, week.spent, month.requests,
                                     month.tokens(), month.cached, month.spent, today.unconfirmed,
                                     totals.week.unconfirmed, totals.month.unconfirmed, totals.farthestDay});
    if (record.past == nothing) {
        record.past.clear();
    }
}

} // namespace

bool isOldSubject(std::string_view record) {
    return !record.starts_with(static_cast<char>(workspaceFormat));
}

std::vector<std::pair<std::string, std::string>>
convertSubject(const std::string& subjectKey, std::string_view record, const CurrentTotals& totals) {
    OldFields fields(record);
    WholeRecord own{{.seenAt = fields.next<Instant>(), .day = totals.day}};
    if (const auto givenPlan = fields.next<std::optional<std::string>>()) {
        own.givenPlan = givenPlan->empty() ? emptyGivenPlan : *givenPlan;
    }
    setTotals(own, totals);

    // These take their totals from the ledger when a limit first needs them.
    std::map<std::string, WholeRecord> byModel;
    const bool isModel = subjectKey.starts_with("m:");
    const auto recordFor = [&](const std::string& model) -> WholeRecord& {
        const WholeRecord blank{{.seenAt = own.seenAt, .day = own.day, .basis = noBasis}};
        return byModel.try_emplace(model, blank).first->second;
    };
    for (OldFields rows = fields.array(); !rows.atEnd();) {
        OldFields row = rows.array();
        const auto model = row.next<std::string>();
        OlderHolds held;
        row >> held.day >> held.heldCalls >> held.heldTokens >> held.heldUsd >> held.heldEstimate;
        addHolds(own, held);
        if (!isModel) {
            addHolds(recordFor(model), held);
        }
    }
    for (OldFields buckets = fields.array(); !buckets.atEnd();) {
        const auto id = buckets.next<std::string>();
        const std::size_t mark = id.find('@');
        addBucket(isModel || mark == std::string::npos ? own : recordFor(id.substr(mark + 1)),
                  id.substr(0, mark), buckets);
    }
    own.relay = flatRelay(fields.skip().array());

    std::vector<std::pair<std::string, std::string>> records{{subjectKey, own.bytes()}};
    for (const auto& [model, part] : byModel) {
        records.emplace_back(recordName(subjectKey, model), part.bytes());
    }
    return records;
}

std::string oldSubjectAtRest(std::string_view record) {
    constexpr std::size_t held = 2;
    constexpr std::size_t tickets = 4;
    Unpacker fields(record);
    Packer out;
    out.array(fields.left());
    for (std::size_t index = 0; !fields.atEnd(); ++index) {
        const std::string_view field = fields.raw();
        if (index == held) {
            out.array(0);
        } else if (index == tickets) {
            out << false;
        } else {
            out.raw(field);
        }
    }
    return out.take();
}

} // namespace headgate
