#pragma once

#include "core/http/http.h"
#include "core/http/proxy.h"
#include "core/net/sync.h"
#include "core/relay/dialect.h"

#include <deque>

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

/// The connections of one loop to one API, kept alive between calls.
class Upstream {
public:
    struct Connection {
        explicit Connection(Stream opened)
            : stream(std::move(opened)), reader(stream, HttpReader::Reads::Responses) {}

        /// Reads the head of the final response. Throws NetError if none comes.
        Task<> awaitResponse();

        Stream stream;
        HttpReader reader;
        Stopwatch idle;
        bool answeredEarly = false;
    };

    explicit Upstream(ApiTarget target) : target_(std::move(target)) {}

    const BaseUrl& url() const { return target_.url; }

    /// A connection that was kept, or else a new one. Throws NetError.
    Task<std::unique_ptr<Connection>> connect(Duration timeout);

    /// Posts JSON to the dialect's path, with `query` after it. If this throws NetError, the API has not got
    /// the whole request, and so cannot bill it.
    Task<> post(Connection& connection, const Dialect& dialect, std::string_view query,
                const Headers& headers, std::string_view json, Duration timeout) const;

    /// Keeps the connection for another call, if its response was read to the end.
    void recycle(std::unique_ptr<Connection> connection);

private:
    std::unique_ptr<Connection> takeIdle();

    ApiTarget target_;
    std::deque<std::unique_ptr<Connection>> idle_;
};

} // namespace headgate
