#include "core/store/subject_record.h"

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

bool isWholeSubjectRecord(std::string_view bytes) {
    try {
        const auto record = unflatten<SubjectRecord>(bytes);
        for (std::string_view buckets = record.buckets; !buckets.empty();) {
            switch (static_cast<Algorithm>(buckets.front())) {
            case Algorithm::TokenBucket:
            case Algorithm::LeakyBucket:
                takeFlat<TokenBucket>(buckets);
                continue;
            case Algorithm::SlidingWindow:
                takeFlat<SlidingWindow>(buckets);
                continue;
            case Algorithm::FixedWindow:
                takeFlat<FixedWindow>(buckets);
                continue;
            case Algorithm::Calendar:
                takeFlat<CalendarBucket>(buckets);
                continue;
            case Algorithm::Concurrency:
                takeFlat<Bucket>(buckets);
                continue;
            }
            return false;
        }
        return record.format == workspaceFormat;
    } catch (const DamagedRecord&) {
        return false;
    }
}

} // namespace headgate
