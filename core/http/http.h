#pragma once

#include "core/http/headers.h"
#include "core/net/stream.h"

namespace headgate {

/// The start of a request or a response.
struct HttpHead {
    std::string method;
    std::string target;
    int status = 0;
    bool isHttp11 = true;
    Headers headers;
};

/// A message broke the protocol or a limit. `status` is what a server should answer.
class BadHttp : public NetError {
public:
    BadHttp(int answer, std::string_view cause) : NetError("{}", cause), status(answer) {}

    int status;
};

/// Reads HTTP/1 messages from a stream, one after another.
class HttpReader {
public:
    enum class Reads { Requests, Responses };

    static constexpr std::size_t largestHead = std::size_t{64} << 10U;

    HttpReader(Stream& stream, Reads kind);
    ~HttpReader();
    HttpReader(const HttpReader&) = delete;
    HttpReader& operator=(const HttpReader&) = delete;

    /// Reads the next message's head; false if the peer closed instead.
    Task<bool> readHead();
    const HttpHead& head() const;

    /// The part of the body that has arrived since the last call, waiting for some; empty at its end.
    /// The view is valid until the next call.
    Task<std::string_view> readSome();

    /// The whole body. Throws BadHttp as soon as it is known to be longer than `largest`.
    /// `onGrowth` is told its size so far, and may throw too.
    Task<std::string> readAll(std::size_t largest, std::function<void(std::size_t)> onGrowth = {});

    /// Zero if the head gives none.
    std::size_t announcedLength() const;

    /// Throws BadHttp if the head announced a body longer than `largest`.
    void checkLength(std::size_t largest) const;

    bool isDone() const;
    bool keepsAlive() const;

private:
    struct Message;
    template <bool IsRequest>
    class BeastParser;
    struct State;

    bool parseUnread();
    Task<> receiveBody();
    Task<> receiveInPlace();

    Stream& stream_;
    Reads kind_;
    std::unique_ptr<State> state_;
};

std::string_view reasonPhrase(int status);

} // namespace headgate
