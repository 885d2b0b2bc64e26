#pragma once

#include "core/http/http.h"
#include "core/http/proxy.h"
#include "core/net/sync.h"

#include <deque>
#include <span>

namespace headgate {

/// The connections of one loop to one server, kept alive between requests.
class HttpClient {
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

    HttpClient(BaseUrl url, std::optional<Proxy> proxy);

    const BaseUrl& url() const { return url_; }

    /// An idle connection, or else a new one. Throws NetError.
    Task<std::unique_ptr<Connection>> connect(Duration timeout);

    /// Keeps the connection for another request, if its response was read to the end.
    void recycle(std::unique_ptr<Connection> connection);

    struct Post {
        std::string_view path; ///< Under the base URL.
        std::string_view query;
        std::array<const Headers*, 2> headers{};
        std::span<const std::string_view> json; ///< The body, in one piece or more.
    };

    /// If this throws NetError, the server has not got the whole request.
    Task<> send(Connection& connection, const Post& post, Duration timeout) const;

private:
    std::unique_ptr<Connection> takeIdle();
    std::string headOf(const Post& post) const;

    BaseUrl url_;
    std::optional<Proxy> proxy_;
    std::string commonHead_; ///< What follows the target in every request.
    std::deque<std::unique_ptr<Connection>> idle_;
};

} // namespace headgate
