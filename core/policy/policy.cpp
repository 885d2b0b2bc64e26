#include "core/policy/policy.h"

#include <algorithm>
#include <fnmatch.h>

namespace headgate {

bool Plan::allows(std::string_view model) const {
    return !models || std::ranges::find(*models, model) != models->end();
}

bool User::isNamedBy(std::string_view service) const {
    return !services || std::ranges::find(*services, service) != services->end();
}

Duration Policy::longestWait(Priority priority) const {
    return queue.at(static_cast<std::size_t>(priority)).value_or(priority == Priority::Batch ? 60s : 10s);
}

Duration Policy::longestWaitForHolds(Priority priority) const {
    return queueForHolds.value_or(queue.at(static_cast<std::size_t>(priority)).value_or(2min));
}

std::string Policy::modelKnownAs(const std::string& name) const {
    if (models.find(name) != nullptr) {
        return name;
    }
    // The longest alias is the most specific: "gpt-4.1-mini*" must not be priced as "gpt-4.1*".
    std::string best;
    std::size_t bestLength = 0;
    for (const auto& [modelName, model] : models) {
        for (const std::string& alias : model.aliases) {
            if (alias == name) {
                return modelName;
            }
            if (alias.size() > bestLength && fnmatch(alias.c_str(), name.c_str(), 0) == 0) {
                best = modelName;
                bestLength = alias.size();
            }
        }
    }
    return best;
}

const Route* Policy::routeFor(const CallTraits& call) const {
    const auto route = std::ranges::find_if(routes, [&](const Route& each) { return each.accepts(call); });
    return route == routes.end() ? nullptr : &*route;
}

} // namespace headgate
