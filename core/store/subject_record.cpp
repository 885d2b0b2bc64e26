#include "core/store/subject_record.h"

#include "core/store/packed.h"

#include <algorithm>

namespace headgate {

std::int32_t calendarFlag(Unit unit, Duration span, Mode mode) {
    constexpr std::array<Duration, 3> spans{24h, 7 * 24h, 30 * 24h};
    const auto period = std::ranges::find(spans, span) - spans.begin();
    if (unit == Unit::Concurrent || period == std::ssize(spans)) {
        return 0;
    }
    return static_cast<std::int32_t>(
        1U << static_cast<unsigned>(6 * countOf(unit) + 2 * period + countOf(mode)));
}

namespace {

std::string takeBucketHead(std::string_view& bytes) {
    std::string_view ahead = bytes;
    switch (takeFlat<Bucket>(ahead).algorithm) {
    case Algorithm::TokenBucket:
    case Algorithm::LeakyBucket:
        return takeFlat<TokenBucket>(bytes).head;
    case Algorithm::SlidingWindow:
        return takeFlat<SlidingWindow>(bytes).head;
    case Algorithm::FixedWindow:
        return takeFlat<FixedWindow>(bytes).head;
    case Algorithm::Calendar:
        return takeFlat<CalendarBucket>(bytes).head;
    case Algorithm::Concurrency:
        return takeFlat<Bucket>(bytes).head;
    }
    throw DamagedRecord();
}

} // namespace

bool isWholeSubjectRecord(std::string_view bytes) {
    try {
        const auto record = takeFlat<SubjectRecord>(bytes);
        for (std::int32_t index = 0; index < record.bucketCount; ++index) {
            unpack<BucketHead>(takeBucketHead(bytes));
        }
        return record.format == workspaceFormat && bytes.empty();
    } catch (const DamagedRecord&) {
        return false;
    }
}

} // namespace headgate
