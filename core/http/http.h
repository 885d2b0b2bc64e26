#pragma once

#include "core/net/stream.h"

#include <string>
#include <vector>

namespace headgate {

/// Header fields, with their names in lower case.
class Headers {
    friend class HttpReader;
    std::vector<std::pair<std::string, std::string>> fields_;

public:
    auto begin() const { return fields_.begin(); }
    auto end() const { return fields_.end(); }

    /// Bytes that a header cannot carry as text are percent-encoded.
    void add(std::string_view name, std::string_view value);

    void add(const Headers& more) { fields_.insert(fields_.end(), more.begin(), more.end()); }

    void remove(std::string_view name);

    /// The first value, or an empty one.
    std::string_view operator[](std::string_view name) const;

    void appendTo(std::string& message) const;
};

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
    /// It is valid until the next call.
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
    struct Parser;
    template <bool IsRequest>
    struct BeastParser;

    Task<bool> parseMore();
    void parseEnd();

    Stream& stream_;
    Reads kind_;
    std::unique_ptr<Parser> parser_;
    std::string buffer_;
    std::size_t parsed_ = 0;
    std::size_t filled_ = 0;
    std::string piece_;
};

std::string_view reasonPhrase(int status);

} // namespace headgate
