#pragma once

#include "core/http/json.h"
#include "core/relay/demand.h"
#include "core/relay/dialect.h"

namespace headgate {

/// How a request is to differ on its way to the relay.
struct RequestChanges {
    std::string model;
    std::optional<TokenCount> cap; ///< Without one, the caller's caps stay as they are.
    CapField capField = CapField::MaxTokens;
    bool asksForUsage = true;
};

/// A request that is to be passed on to a relay.
struct ApiRequest : Demand {
    /// Throws BadInput if the body is not JSON, or if a field that metering needs is ambiguous.
    explicit ApiRequest(std::string json, const Dialect& spoken = chatDialect);
    // A copy's PDFs would point into the original's body.
    ApiRequest(ApiRequest&&) = default;
    ApiRequest& operator=(ApiRequest&&) = default;
    ~ApiRequest() = default;

    const Dialect* dialect;
    std::string body;
    bool streams = false;
    std::string streamOptions = "{}";
    bool wantsUsage = false;
    bool isStored = false; ///< The relay keeps the response, so a later call may name it or its items.
    std::array<std::optional<TokenCount>, 2> caps; ///< As in the dialect's cap fields.
    /// Fields that some relays obey in place of the dialect's cap, such as llama.cpp's n_predict.
    std::vector<std::string_view> rivalCaps;

    /// The body for the relay, changed only where it must be. Nothing if it can go as it came.
    std::optional<EditedJson> changedFor(const RequestChanges& changes) const;
};

} // namespace headgate
