#include "core/session/profile.h"

#include "core/relay/upstream.h"
#include "core/store/workspace.h"

namespace headgate {

void Profile::check() const {
    const Workspace mustBeUsable(
        {.redis = way == Way::Connect ? RedisAddress::parse(redisUrl) : RedisAddress(), .name = workspace});
    if (!apiUrl.empty() || opensGateway) {
        ApiTarget::parse(apiUrl, apiKey);
    }
}

} // namespace headgate
