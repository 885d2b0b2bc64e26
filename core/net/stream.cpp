#include "core/net/stream.h"

#include "core/net/log.h"
#include "core/net/scheduler.h"
#include "core/net/sync.h"
#include "core/net/tls.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>

#include <poll.h>

namespace headgate {
namespace {

namespace asio = boost::asio;
using error_code = boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Socket = asio::basic_stream_socket<asio::generic::stream_protocol, AsioExecutor>;
using Address = asio::generic::stream_protocol::endpoint;
using Tcp = asio::ip::tcp;
using Resolver = asio::ip::basic_resolver<Tcp, AsioExecutor>;

/// Bytes that have been received. The buffer grows while reads fill it, so most connections keep a small one.
class InputBuffer {
public:
    std::string_view unread() const {
        return std::string_view(bytes_).substr(consumed_, filled_ - consumed_);
    }
    void consume(std::size_t count) { consumed_ += count; }
    void commit(std::size_t count) { filled_ += count; }
    bool hasRoom() const { return filled_ - consumed_ < largest; }

    asio::mutable_buffer room() {
        const bool wasFull = filled_ == bytes_.size();
        std::copy(bytes_.data() + consumed_, bytes_.data() + filled_, bytes_.data());
        filled_ -= std::exchange(consumed_, 0);
        if (wasFull) {
            bytes_.resize(std::clamp(4 * bytes_.size(), smallest, largest));
        }
        return asio::buffer(bytes_) + filled_;
    }

private:
    static constexpr std::size_t smallest = std::size_t{4} << 10U;
    static constexpr std::size_t largest = std::size_t{128} << 10U;

    std::string bytes_;
    std::size_t consumed_ = 0;
    std::size_t filled_ = 0;
};

std::string clause(const error_code& error) {
    std::string text = error.message();
    text.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(text.front())));
    return text;
}

std::optional<asio::ip::address> literalAddress(const std::string& host) {
    error_code notLiteral;
    const asio::ip::address address = asio::ip::make_address(host, notLiteral);
    return notLiteral ? std::nullopt : std::optional(address);
}

Task<std::vector<Address>> resolve(const Endpoint& endpoint, Duration timeout) {
    std::vector<Address> addresses;
    if (endpoint.socketPath.size() >= sizeof(sockaddr_un::sun_path)) {
        throw NetError("the path is too long for a Unix socket");
    }
    if (!endpoint.socketPath.empty()) {
        addresses.emplace_back(asio::local::stream_protocol::endpoint(endpoint.socketPath));
        co_return addresses;
    }
    if (const auto literal = literalAddress(endpoint.host)) {
        addresses.emplace_back(Tcp::endpoint(*literal, endpoint.port));
        co_return addresses;
    }
    // A look-up cannot be interrupted, so one that takes too long is left to finish on its own.
    struct LookUp {
        explicit LookUp(const Executor& executor) : resolver(asioExecutorOf(executor)), done(executor) {}
        Resolver resolver;
        Event done;
        Tcp::resolver::results_type results;
    };
    const auto lookUp = std::make_shared<LookUp>(Executor::current());
    lookUp->resolver.async_resolve(endpoint.host, std::to_string(endpoint.port),
                                   [lookUp](const error_code&, Tcp::resolver::results_type results) {
                                       lookUp->results = std::move(results);
                                       lookUp->done.notify();
                                   });
    co_await lookUp->done.wait(timeout);
    for (const auto& result : lookUp->results) {
        addresses.emplace_back(result.endpoint());
    }
    if (addresses.empty()) {
        throw NetError("the host name was not found");
    }
    co_return addresses;
}

} // namespace

struct Stream::State : std::enable_shared_from_this<State> {
    explicit State(Socket opened) : socket(std::move(opened)), watchdog(socket.get_executor()) {
        watchdog.expires_at(Clock::time_point::max());
    }

    Socket socket;
    InputBuffer input;
    bool isReading = false;
    error_code endOfInput;          ///< Why no more can be read.
    std::coroutine_handle<> reader; ///< The task that waits for input.
    std::function<void()> onHangUp;
    AsioTimer watchdog;
    Clock::time_point deadline;
    Duration allowed{};
    bool timedOut = false;
    std::unique_ptr<asio::ssl::stream<Socket&>> tls;

    void configure() {
        error_code ignored; // A Unix socket has no such option.
        socket.set_option(Tcp::no_delay(true), ignored);
        socket.non_blocking(true, ignored);
    }

    void close() {
        error_code ignored;
        socket.close(ignored);
        watchdog.cancel();
    }

    // Deadlines mostly move away, so the timer is left alone and looks again when it fires.
    void expireAfter(Duration timeout) {
        allowed = timeout;
        deadline = Clock::now() + timeout;
        if (deadline < watchdog.expiry()) {
            armWatchdog();
        }
    }

    void armWatchdog() {
        watchdog.expires_at(deadline);
        watchdog.async_wait([weak = weak_from_this()](const error_code& cancelled) {
            const auto self = cancelled ? nullptr : weak.lock();
            if (self && Clock::now() < self->deadline) {
                self->armWatchdog();
            } else if (self) {
                self->timedOut = true;
                self->close();
            }
        });
    }

    // The read that watches for a hang-up goes on to receive the peer's next request, so a watch costs no
    // system call of its own.
    void startReading() {
        if (std::exchange(isReading, true)) {
            return;
        }
        auto onRead = [self = shared_from_this()](const error_code& error, std::size_t count) {
            self->finishReading(error, count);
        };
        readSome(input.room(), std::move(onRead));
    }

    void readSome(asio::mutable_buffer room, auto onRead) {
        if (tls) {
            tls->async_read_some(room, std::move(onRead));
        } else {
            socket.async_read_some(room, std::move(onRead));
        }
    }

    /// Throws unless the input goes on, or the peer has closed it.
    bool inputGoesOn() const {
        if (endOfInput != asio::error::eof && endOfInput != asio::ssl::error::stream_truncated) {
            check(endOfInput);
        }
        return !endOfInput;
    }

    void finishReading(const error_code& error, std::size_t count) {
        isReading = false;
        input.commit(count);
        endOfInput = error;
        if (reader) {
            std::exchange(reader, nullptr).resume();
        } else {
            keepWatching();
        }
    }

    void keepWatching() {
        if (onHangUp && endOfInput) {
            std::exchange(onHangUp, nullptr)();
        } else if (onHangUp && input.hasRoom()) {
            startReading();
        }
    }

    void check(const error_code& error) const {
        if (error && timedOut) {
            throw NetTimeout("no answer within {}", roughDuration(allowed));
        }
        if (error) {
            throw NetError("{}", clause(error));
        }
    }

    Task<> startTls(const std::string& host, asio::ssl::context& context) {
        input = {}; // Nothing that came in the clear may pass for the secured peer's.
        tls = std::make_unique<asio::ssl::stream<Socket&>>(socket, context);
        SSL* const ssl = tls->native_handle();
        if (literalAddress(host)) {
            X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str());
        } else {
            std::string name = host;
            SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
            SSL_set1_host(ssl, host.c_str());
        }
        const error_code error = co_await Completion(
            [this](auto handler) { tls->async_handshake(asio::ssl::stream_base::client, handler); });
        if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
            throw NetError("its TLS certificate is not trusted: {}", X509_verify_cert_error_string(verdict));
        }
        if (error && !timedOut) {
            throw NetError("the TLS handshake failed: {}", clause(error));
        }
        check(error);
    }
};

Task<Stream> Stream::connect(Endpoint endpoint, Duration timeout) {
    const std::vector<Address> addresses = co_await resolve(endpoint, timeout);
    for (std::size_t index = 0;; ++index) {
        const auto state = std::make_shared<State>(Socket(asioExecutorOf(Executor::current())));
        state->expireAfter(timeout);
        const error_code error = co_await Completion(
            [&](auto handler) { state->socket.async_connect(addresses[index], handler); });
        if (error && index + 1 < addresses.size()) {
            continue;
        }
        state->check(error);
        state->configure();
        if (endpoint.tls) {
            const std::string& name = endpoint.tlsName.empty() ? endpoint.host : endpoint.tlsName;
            co_await state->startTls(name, tlsContext(TlsSide::Client, endpoint.tlsFiles));
        }
        co_return Stream(state);
    }
}

Stream::~Stream() {
    if (state_) {
        // The watchdog shares the state, so it is let go of on the loop's own thread.
        const AsioExecutor loop = state_->socket.get_executor();
        asio::dispatch(loop, [state = std::move(state_)] {
            state->onHangUp = nullptr;
            state->close();
        });
    }
}

Task<> Stream::startTls(const std::string& host) {
    return state_->startTls(host, tlsContext(TlsSide::Client, {}));
}

Task<> Stream::acceptTls() {
    if (state_->tls) {
        const error_code error = co_await Completion(
            [this](auto handler) { state_->tls->async_handshake(asio::ssl::stream_base::server, handler); });
        state_->check(error);
    }
}

void Stream::expireAfter(Duration timeout) {
    state_->expireAfter(timeout);
}

std::string_view Stream::unread() const {
    return state_->input.unread();
}

void Stream::consume(std::size_t count) {
    state_->input.consume(count);
}

Task<bool> Stream::receive() {
    State& state = *state_;
    if (!state.endOfInput) {
        state.startReading();
        co_await Suspension([&state](std::coroutine_handle<> task) { state.reader = task; });
    }
    co_return state.inputGoesOn();
}

Task<std::size_t> Stream::receiveInto(std::span<char> room) {
    State& state = *state_;
    std::size_t received = 0;
    if (!state.endOfInput) {
        state.endOfInput = co_await Completion([&](auto handler) {
            state.readSome(asio::buffer(room.data(), room.size()),
                           [&received, handler](const error_code& error, std::size_t count) {
                               received = count;
                               handler(error);
                           });
        });
    }
    co_return state.inputGoesOn() ? received : 0;
}

// Most writes fit the kernel's buffer, and need no turn of the loop.
Task<> Stream::write(std::string_view head, std::string_view tail) {
    State& state = *state_;
    std::array<asio::const_buffer, 2> parts{asio::buffer(head), asio::buffer(tail)};
    error_code error;
    const std::size_t sent = state.tls ? 0 : state.socket.write_some(parts, error);
    if (sent < head.size() + tail.size() && (!error || error == asio::error::would_block)) {
        parts = {parts[0] + sent, parts[1] + (sent - std::min(sent, head.size()))};
        error = co_await Completion([&](auto handler) {
            if (state.tls) {
                asio::async_write(*state.tls, parts, handler);
            } else {
                asio::async_write(state.socket, parts, handler);
            }
        });
    }
    state.check(error);
}

bool Stream::isReusable() const {
    pollfd query{.fd = state_->socket.native_handle(), .events = POLLIN | POLLRDHUP};
    return state_->socket.is_open() && unread().empty() && poll(&query, 1, 0) == 0;
}

void Stream::watchForHangUp(std::function<void()> callback) {
    state_->onHangUp = std::move(callback);
    state_->keepWatching();
}

void Stream::stopSending() {
    error_code ignored;
    state_->socket.shutdown(Socket::shutdown_send, ignored);
}

void Stream::close() {
    state_->close();
}

struct Listener::Acceptor : asio::basic_socket_acceptor<Tcp, AsioExecutor> {
    using basic_socket_acceptor::basic_socket_acceptor;

    asio::ssl::context* tls = nullptr;
};

Listener::Listener(const Executor& executor, const Endpoint& endpoint) : endpoint_(endpoint) {
    try {
        const auto found = Resolver(asioExecutorOf(executor))
                               .resolve(endpoint.host, std::to_string(endpoint.port), Tcp::resolver::passive);
        acceptor_ = std::make_unique<Acceptor>(asioExecutorOf(executor), found.begin()->endpoint());
        acceptor_->tls = endpoint.tls ? &tlsContext(TlsSide::Server, endpoint.tlsFiles) : nullptr;
        endpoint_.port = acceptor_->local_endpoint().port();
    } catch (const boost::system::system_error& failure) {
        if (failure.code() == asio::error::address_in_use) {
            throw Error("{} is already in use; stop the program that has it, or choose another port.",
                        endpoint.text());
        }
        throw Error("Cannot listen on {} ({}); choose an address of this machine and a port above 1023.",
                    endpoint.text(), clause(failure.code()));
    }
}

Listener::~Listener() = default;

Task<std::optional<Stream>> Listener::accept(Executor executor) {
    while (acceptor_->is_open()) {
        asio::basic_stream_socket<Tcp, AsioExecutor> socket(asioExecutorOf(executor));
        const error_code error =
            co_await Completion([&](auto handler) { acceptor_->async_accept(socket, handler); });
        if (!error) {
            const auto state = std::make_shared<Stream::State>(Socket(std::move(socket)));
            state->configure();
            if (acceptor_->tls != nullptr) {
                state->tls = std::make_unique<asio::ssl::stream<Socket&>>(state->socket, *acceptor_->tls);
            }
            co_return Stream(state);
        }
        if (error != asio::error::operation_aborted) {
            logEvent(Severity::Warning, "accept_failed",
                     fmt::format("Cannot accept a connection: {}.", clause(error)));
            Event pause(Executor::current());
            co_await pause.wait(100ms);
        }
    }
    co_return std::nullopt;
}

void Listener::close() {
    acceptor_->close();
}

} // namespace headgate
