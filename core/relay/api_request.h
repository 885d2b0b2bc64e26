#pragma once

#include "core/relay/demand.h"
#include "core/relay/dialect.h"

namespace headgate {

/// A request that is to be passed on to a relay.
struct ApiRequest : Demand {
    /// Throws BadInput if the body is not JSON, or if a field that metering needs is ambiguous.
    explicit ApiRequest(std::string json, const Dialect& spoken = chatDialect);

    const Dialect* dialect;
    std::string body;
    bool streams = false;
    std::string streamOptions = "{}";
    bool wantsUsage = false;
    std::array<std::optional<TokenCount>, 2> caps; ///< As in the dialect's cap fields.

    /// The body for the relay, changed only where it must be: the model's name, a cap that the relay must
    /// keep to, and a request for usage at the end of a stream. Nothing if it can go as it came.
    std::optional<std::string> changedFor(const Model& target, const std::string& upstreamName,
                                          std::optional<TokenCount> bindingCap) const;
};

} // namespace headgate
