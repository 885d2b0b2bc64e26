#pragma once

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/net/endpoint.h"
#include "core/net/task.h"

#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace headgate {

/// A connection failed. The message is a clause such as "connection refused", for the catcher's sentence.
class NetError : public Error {
public:
    using Error::Error;
};

class NetTimeout : public NetError {
public:
    using NetError::NetError;
};

/// A connection over TCP, TLS or a Unix socket, with a buffer for its input. Operations throw NetError.
class Stream {
public:
    /// TLS checks the certificate's chain and its name.
    static Task<Stream> connect(Endpoint endpoint, Duration timeout);

    Stream(Stream&&) noexcept = default;
    Stream& operator=(Stream&&) = delete;
    ~Stream();

    /// Secures a connection that has been plain so far, with the checks of connect.
    Task<> startTls(const std::string& host);

    /// For a connection that a listener has accepted: makes the handshake, if that listens with TLS.
    Task<> acceptTls();

    /// Whatever is under way when this much time has passed throws NetTimeout.
    void expireAfter(Duration timeout);

    /// What has been received and not consumed. The view is valid until the next receive or watch.
    std::string_view unread() const;
    void consume(std::size_t count);

    /// Waits until more is unread; false if the peer has closed instead. Fewer than 128 KiB may be unread.
    Task<bool> receive();

    /// The same, but into `room`, which spares a copy. Returns how many bytes came; 0 if the peer has closed.
    /// Nothing may be unread, and no watch may have been kept since the last receive.
    Task<std::size_t> receiveInto(std::span<char> room);

    Task<> write(std::string_view head, std::string_view tail = {});

    /// Whether an idle connection is still open, with nothing waiting to be read.
    bool isReusable() const;

    /// Calls back if the peer hangs up. An empty function ends the watch.
    void watchForHangUp(std::function<void()> callback);

    void stopSending();

    /// Makes whatever is under way throw.
    void close();

private:
    friend class Listener;
    struct State;
    explicit Stream(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

class Listener {
public:
    /// Port 0 picks a free one. Throws Error if the address cannot be had.
    Listener(const Executor& executor, const Endpoint& endpoint);
    ~Listener();
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    const Endpoint& endpoint() const { return endpoint_; }

    /// The next connection, to be used on `executor`; nothing once the listener is closed.
    Task<std::optional<Stream>> accept(Executor executor);
    void close();

private:
    struct Acceptor;
    std::unique_ptr<Acceptor> acceptor_;
    Endpoint endpoint_;
};

} // namespace headgate
