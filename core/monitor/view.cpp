#include "core/monitor/view.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace headgate {

std::pair<Instant, Instant> TimeRange::at(Instant now, const Calendar& calendar) const {
    const QDate today = calendar.dateAt(now);
    const QDate first = today.addDays(1 - today.day());
    switch (kind) {
    case Kind::ThisMonth:
        return {std::min(calendar.startOf(first), now - 1min), now};
    case Kind::LastMonth:
        return {calendar.startOf(first.addMonths(-1)), calendar.startOf(first)};
    case Kind::Fixed:
        return {end - length, end};
    case Kind::Last:
        break;
    }
    return {now - length, now};
}

bool CallQuery::accepts(const CallRecord& call) const {
    const std::array<const std::string*, 5> names{&subject.name, &call.model, &call.plan, &call.team,
                                                  &call.user};
    const std::array searched{&call.id,          &call.user,        &call.model,
                              &call.story.asked, &call.story.limit, &call.story.errorCode};
    return *names.at(static_cast<std::size_t>(subject.kind)) == subject.name &&
           call.outcome == outcome.value_or(call.outcome) &&
           (!ended || (ended->first <= call.endedAt && call.endedAt <= ended->second)) &&
           (text.empty() || std::ranges::any_of(searched, [this](const std::string* field) {
                return boost::icontains(*field, text);
            }));
}

} // namespace headgate
