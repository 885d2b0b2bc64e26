#pragma once

#include <cstdint>
#include <string>

namespace headgate {

/// The paths of PEM files.
struct TlsFiles {
    std::string authority;   ///< Trusted in place of the system's authorities.
    std::string certificate; ///< One's own, with its chain.
    std::string key;         ///< Unless it is in the certificate's file.

    auto operator<=>(const TlsFiles&) const = default;
};

/// Where a server listens: a host and port or, if `socketPath` is set, a Unix socket.
struct Endpoint {
    std::string host;
    std::uint16_t port = 0;
    bool tls = false;
    std::string socketPath;
    TlsFiles tlsFiles;
    std::string tlsName; ///< The name that the server's certificate must have, if that is not `host`.

    /// Reads "HOST:PORT", or a lone port on loopback. Throws BadInput.
    static Endpoint parse(const std::string& text);

    std::string text() const;
    bool operator==(const Endpoint&) const = default;
};

bool isIpAddress(const std::string& host);

/// The root of an API, such as https://api.example.com/v1.
struct BaseUrl {
    Endpoint endpoint;
    std::string path; ///< Without a slash at its end.

    /// Throws BadInput.
    static BaseUrl parse(const std::string& text);

    /// The value of a Host header.
    std::string authority() const;
    std::string text() const;
};

} // namespace headgate
