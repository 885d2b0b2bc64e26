#include "core/session/profile.h"

#include "core/gateway/gateway.h"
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

std::string Profile::gatewayUrl() const {
    return isGateway && !apiUrl.empty() ? BaseUrl::parse(apiUrl).text()
                                        : fmt::format("http://{}/v1", usualListenAddress);
}

} // namespace headgate
