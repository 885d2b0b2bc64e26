#pragma once

#include "core/http/http.h"

namespace headgate {

struct Response {
    int status = 200;
    Headers headers;
    std::string body;
};

Response jsonResponse(int status, std::string json);

/// How long a caller may take.
struct CallerTimeouts {
    /// For a request's head. Above the 60 s of common load balancers, so that they close first.
    Duration idle = 75s;
    Duration upload = 120s;
    Duration stalledWrite = 60s;
};

/// What a server takes on at once. Past either, a caller gets 503.
struct ServerCapacity {
    std::size_t connections = 20'000;
    std::size_t bodyBytes = std::size_t{1} << 30U; ///< Of the requests that are under way.

    /// Each of so many servers gets its part, and room for one body at least.
    ServerCapacity shareOf(std::size_t servers) const;
};

/// One request and its response. Sending never throws: a caller who cannot be written to has left.
class Exchange {
public:
    static constexpr std::size_t largestBody = std::size_t{32} << 20U;

    Exchange(Stream& stream, HttpReader& reader, const CallerTimeouts& timeouts, std::size_t& roomForBodies)
        : stream_(stream), reader_(reader), timeouts_(timeouts), roomForBodies_(roomForBodies) {}
    ~Exchange();
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;

    const HttpHead& request() const { return reader_.head(); }
    std::string_view path() const;

    /// Unpacks a compressed body. Throws NetError, and BadHttp for one that is too large or finds no room.
    /// From then on, a hang-up is noticed.
    Task<std::string> readBody();

    Task<> respond(const Response& response);

    /// A response in pieces. The head goes out with the first piece, which may be empty.
    void beginStream(const Response& head);
    Task<> sendPiece(std::string_view bytes);
    Task<> endStream(std::string_view lastBytes);

    void closeAfterwards() { mayKeepAlive_ = false; }
    bool callerLeft() const { return callerLeft_; }

    /// A call should then start nothing new.
    bool serverIsStopping() const { return serverIsStopping_; }
    void noteStopping();

    /// Whether the server is stopping and can wait for this exchange no longer. The handler has a moment to
    /// tell the caller.
    bool isCut() const { return cut_; }
    void cut();
    void hangUp();

    /// Is called when the caller leaves, the server begins to stop, or the exchange is cut.
    std::function<void()> onInterrupt;

    bool hasBegunAnswer() const { return hasBegunAnswer_; }
    bool leavesConnectionUsable() const { return answered_ && keepsAlive_ && !callerLeft_; }

private:
    /// Without a length, the body is a stream.
    void writeHead(const Response& response, std::optional<std::size_t> length);
    void appendChunk(std::string_view bytes);
    Task<> send(std::string_view body);
    void takeRoom(std::size_t bytes);
    void noteCallerLeft();

    Stream& stream_;
    HttpReader& reader_;
    const CallerTimeouts& timeouts_;
    std::size_t& roomForBodies_;
    std::size_t roomTaken_ = 0;
    std::string unsent_;
    bool mayKeepAlive_ = true;
    bool keepsAlive_ = false;
    bool hasBegunAnswer_ = false;
    bool answered_ = false;
    bool callerLeft_ = false;
    bool serverIsStopping_ = false;
    bool cut_ = false;
};

} // namespace headgate
