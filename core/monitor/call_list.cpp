#include "core/monitor/call_list.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace headgate {

bool CallQuery::accepts(const CallRecord& call) const {
    const std::array<const std::string*, 6> names{&subject.name, &call.model, &call.plan,
                                                  &call.team,    &call.user,  &call.key};
    const std::array searched{&call.id,
                              &call.user,
                              &call.model,
                              &call.story.asked,
                              &call.story.limit,
                              &call.story.errorCode,
                              &call.story.service,
                              &call.tag};
    return *names.at(static_cast<std::size_t>(subject.kind)) == subject.name &&
           (subject.kind != Subject::Kind::User || call.subject() == subject) &&
           call.outcome == outcome.value_or(call.outcome) &&
           (!ended || (ended->first <= call.endedAt && call.endedAt <= ended->second)) &&
           (text.empty() || std::ranges::any_of(searched, [this](const std::string* field) {
                return boost::icontains(*field, text);
            }));
}

} // namespace headgate
