#include "core/monitor/call_list.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace headgate {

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
