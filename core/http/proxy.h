#pragma once

#include "core/net/stream.h"

namespace headgate {

/// An HTTP proxy, through which TLS connections are tunnelled.
struct Proxy {
    Endpoint endpoint;
    std::string credentials; ///< As a Basic header has them; empty for none.

    /// The proxy that HTTPS_PROXY and NO_PROXY choose for a server, if any. Throws BadInput.
    static std::optional<Proxy> fromEnvironment(const Endpoint& server);

    /// As Stream::connect. The certificate that is checked is the server's, so the proxy sees nothing.
    Task<Stream> connect(Endpoint server, Duration timeout) const;
};

/// Whether a list such as "localhost, .example.com, 10.0.0.0/8, host:8443" covers the server.
bool isExemptFromProxy(const Endpoint& server, const std::string& noProxy);

} // namespace headgate
