#include "core/net/stream.h"

#include "core/net/log.h"
#include "core/net/sync.h"
#include "core/net/tls.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include <poll.h>

namespace headgate {
namespace {

namespace asio = boost::asio;
using error_code = boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Socket = asio::generic::stream_protocol::socket;
using Address = asio::generic::stream_protocol::endpoint;
using Tcp = asio::ip::tcp;

auto into(error_code& error) {
    return asio::redirect_error(asio::use_awaitable, error);
}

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
        explicit LookUp(const Executor& executor) : resolver(executor), done(executor) {}
        Tcp::resolver resolver;
        Event done;
        Tcp::resolver::results_type results;
    };
    const auto lookUp = std::make_shared<LookUp>(co_await asio::this_coro::executor);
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
    std::optional<asio::ssl::stream<Socket&>> tls;
    asio::steady_timer watchdog;
    Clock::time_point deadline;
    Duration allowed{};
    bool timedOut = false;
    bool watchingPeer = false;
    std::function<void()> onHangUp;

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

    bool has(short events) {
        pollfd query{.fd = socket.native_handle(), .events = events};
        return !socket.is_open() || poll(&query, 1, 0) != 0;
    }

    // One wait outlasts many watches: it ends by itself when the peer's next request arrives.
    void watchPeer() {
        watchingPeer = true;
        socket.async_wait(Socket::wait_read, [weak = weak_from_this()](const error_code&) {
            const auto self = weak.lock();
            if (!self) {
                return;
            }
            self->watchingPeer = false;
            // A TLS peer says that it is closing before it does, and has no other cause to speak now.
            if (self->onHangUp && self->has(self->tls ? POLLIN | POLLRDHUP : POLLRDHUP)) {
                std::exchange(self->onHangUp, nullptr)();
            } else if (self->onHangUp && !self->has(POLLIN)) {
                self->watchPeer();
            }
        });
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
        auto& secure = tls.emplace(socket, context);
        SSL* const ssl = secure.native_handle();
        if (literalAddress(host)) {
            X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str());
        } else {
            std::string name = host;
            SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
            SSL_set1_host(ssl, host.c_str());
        }
        error_code error;
        co_await secure.async_handshake(asio::ssl::stream_base::client, into(error));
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
    const Executor executor = co_await asio::this_coro::executor;
    const std::vector<Address> addresses = co_await resolve(endpoint, timeout);
    for (std::size_t index = 0;; ++index) {
        const auto state = std::make_shared<State>(Socket(executor));
        error_code error;
        state->expireAfter(timeout);
        co_await state->socket.async_connect(addresses[index], into(error));
        if (error && index + 1 < addresses.size()) {
            continue;
        }
        state->check(error);
        state->socket.set_option(Tcp::no_delay(true), error);
        if (endpoint.tls) {
            co_await state->startTls(endpoint.host, tlsContext(TlsSide::Client, endpoint.tlsFiles));
        }
        co_return Stream(state);
    }
}

Stream::~Stream() {
    if (state_) {
        // The watchdog shares the state, so it is let go of on the loop's own thread.
        const Executor loop = state_->socket.get_executor();
        asio::dispatch(loop, [state = std::move(state_)] { state->close(); });
    }
}

Task<> Stream::startTls(const std::string& host) {
    return state_->startTls(host, tlsContext(TlsSide::Client, {}));
}

Task<> Stream::acceptTls() {
    error_code error;
    if (std::optional<asio::ssl::stream<Socket&>>& tls = state_->tls; tls) {
        co_await tls->async_handshake(asio::ssl::stream_base::server, into(error));
    }
    state_->check(error);
}

void Stream::expireAfter(Duration timeout) {
    state_->expireAfter(timeout);
}

Task<std::size_t> Stream::readSome(std::span<char> buffer) {
    State& state = *state_;
    const auto target = asio::buffer(buffer.data(), buffer.size());
    error_code error;
    std::size_t count = 0;
    if (state.tls) {
        count = co_await state.tls->async_read_some(target, into(error));
    } else {
        count = co_await state.socket.async_read_some(target, into(error));
    }
    if (error != asio::error::eof && error != asio::ssl::error::stream_truncated) {
        state.check(error);
    }
    co_return count;
}

Task<> Stream::write(std::string_view head, std::string_view tail) {
    State& state = *state_;
    const std::array<asio::const_buffer, 2> parts{asio::buffer(head), asio::buffer(tail)};
    error_code error;
    if (state.tls) {
        co_await asio::async_write(*state.tls, parts, into(error));
    } else {
        co_await asio::async_write(state.socket, parts, into(error));
    }
    state.check(error);
}

bool Stream::isReusable() const {
    return !state_->has(POLLIN | POLLRDHUP);
}

void Stream::watchForHangUp(std::function<void()> callback) {
    state_->onHangUp = std::move(callback);
    if (state_->onHangUp && !state_->watchingPeer) {
        state_->watchPeer();
    }
}

void Stream::stopSending() {
    error_code ignored;
    state_->socket.shutdown(Socket::shutdown_send, ignored);
}

void Stream::close() {
    state_->close();
}

struct Listener::Acceptor : Tcp::acceptor {
    using Tcp::acceptor::acceptor;

    asio::ssl::context* tls = nullptr;
};

Listener::Listener(const Executor& executor, const Endpoint& endpoint) : endpoint_(endpoint) {
    try {
        const auto found = Tcp::resolver(executor).resolve(endpoint.host, std::to_string(endpoint.port),
                                                           Tcp::resolver::passive);
        acceptor_ = std::make_unique<Acceptor>(executor, found.begin()->endpoint());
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
        error_code error;
        Tcp::socket socket(executor);
        co_await acceptor_->async_accept(socket, into(error));
        if (!error) {
            socket.set_option(Tcp::no_delay(true), error);
            const auto state = std::make_shared<Stream::State>(Socket(std::move(socket)));
            if (acceptor_->tls != nullptr) {
                state->tls.emplace(state->socket, *acceptor_->tls);
            }
            co_return Stream(state);
        }
        if (error != asio::error::operation_aborted) {
            logEvent(Severity::Warning, "accept_failed",
                     fmt::format("Cannot accept a connection: {}.", clause(error)));
            Event pause(acceptor_->get_executor());
            co_await pause.wait(100ms);
        }
    }
    co_return std::nullopt;
}

void Listener::close() {
    acceptor_->close();
}

} // namespace headgate
