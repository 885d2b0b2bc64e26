#pragma once

#include "core/http/client.h"
#include "core/relay/dialect.h"

namespace headgate {

/// Where a relay or a gateway is, and the key for it, which may be empty.
struct ApiTarget {
    BaseUrl url;
    std::string key;
    std::optional<Proxy> proxy;

    /// Takes the proxy from the environment. Throws BadInput.
    static ApiTarget parse(const std::string& url, const std::string& key);
};

/// Those of a caller's headers that go on to a relay.
Headers headersToPassOn(const Headers& given, Vendor vendor);

/// The token of an Authorization header, or else the x-api-key.
std::string_view apiKeyIn(const Headers& headers);

/// A client for one API, which sends the key in each vendor's way.
class Upstream : public HttpClient {
public:
    explicit Upstream(ApiTarget target);

    /// Posts JSON to the dialect's path, with `query` after it. If this throws NetError, the API has not got
    /// the whole request, and so cannot bill it.
    Task<> post(Connection& connection, const Dialect& dialect, std::string_view query,
                const Headers& headers, std::string_view json, Duration timeout) const;
    /// The same for JSON in pieces.
    Task<> post(Connection& connection, const Dialect& dialect, std::string_view query,
                const Headers& headers, std::span<const std::string_view> json, Duration timeout) const;

private:
    Headers openAiKey_;
    Headers anthropicKey_;
};

} // namespace headgate
