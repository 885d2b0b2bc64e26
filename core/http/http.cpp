#include "core/http/http.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include <variant>

namespace headgate {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr std::size_t leastReceivedInPlace = std::size_t{16} << 10U;

[[noreturn]] void throwCutOff() {
    throw NetError("the connection closed in the middle of a message");
}

BadHttp tooLong(std::size_t largest) {
    return {413, fmt::format("the body is larger than {} MiB", largest >> 20U)};
}

} // namespace

/// What has been parsed of the current message.
struct HttpReader::Message {
    HttpHead head;
    std::string body;
    std::uint64_t announcedLength = 0;
    std::uint64_t lengthToCome = 0; ///< Of that.
    bool headDone = false;
    bool done = false;
    bool keepsAlive = false;

    /// Keeps the head's memory for the next message.
    void clear() {
        head.method.clear();
        head.target.clear();
        head.status = 0;
        head.isHttp11 = true;
        head.headers.clear();
        body.clear();
        announcedLength = lengthToCome = 0;
        headDone = done = keepsAlive = false;
    }
};

template <bool IsRequest>
class HttpReader::BeastParser final : private http::basic_parser<IsRequest> {
public:
    explicit BeastParser(Message& message) : message_(message) {
        this->header_limit(largestHead);
        this->body_limit(boost::none);
    }

    /// Returns how many bytes were used. No bytes mean that the peer has closed.
    std::size_t feed(std::string_view bytes, error_code& error) {
        std::size_t used = 0;
        if (bytes.empty()) {
            this->put_eof(error);
        } else {
            this->eager(message_.headDone);
            used = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
        }
        message_.headDone = this->is_header_done();
        message_.done = this->is_done();
        if (message_.headDone) {
            message_.keepsAlive = this->keep_alive();
            message_.announcedLength = this->content_length().value_or(0);
            message_.lengthToCome = this->content_length_remaining().value_or(0);
        }
        return used;
    }

private:
    void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                         error_code& /*error*/) override {
        message_.head.method.assign(method.data(), method.size());
        message_.head.target.assign(target.data(), target.size());
        message_.head.isHttp11 = version >= 11;
    }
    void on_response_impl(int status, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
        message_.head.status = status;
    }
    void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
        if (!message_.headDone) { // Trailers are dropped.
            message_.head.headers.addParsed(name, value);
        }
    }
    std::size_t on_body_impl(Text bytes, error_code& /*error*/) override {
        if (bytes.data() + bytes.size() !=
            message_.body.data() + message_.body.size()) { // Or else received in place.
            message_.body.append(bytes);
        }
        return bytes.size();
    }
    std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text bytes, error_code& error) override {
        return on_body_impl(bytes, error);
    }
    void on_header_impl(error_code& /*error*/) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, error_code& /*error*/) override {
    }
    void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, error_code& /*error*/) override {}
    void on_finish_impl(error_code& /*error*/) override {}

    Message& message_;
};

struct HttpReader::State : Message {
    std::size_t feed(std::string_view bytes, error_code& error) {
        return std::visit([&](auto& beast) { return beast.feed(bytes, error); }, parser);
    }

    std::variant<BeastParser<true>, BeastParser<false>> parser{std::in_place_index<0>, *this};
    std::string piece;
};

HttpReader::HttpReader(Stream& stream, Reads kind)
    : stream_(stream), kind_(kind), state_(std::make_unique<State>()) {}

HttpReader::~HttpReader() = default;

// Returns false if the parser needs more input.
bool HttpReader::parseUnread() {
    const std::string_view unread = stream_.unread();
    if (unread.empty()) {
        return false;
    }
    error_code error;
    const std::size_t used = state_->feed(unread, error);
    stream_.consume(used);
    if ((error && error == http::error::header_limit) || (used == 0 && unread.size() > largestHead)) {
        throw BadHttp(431, fmt::format("the headers are larger than {} KiB", largestHead >> 10U));
    }
    if (error && error != http::error::need_more) {
        throw BadHttp(400, "this is not valid HTTP/1.1: " + error.message());
    }
    return used > 0;
}

Task<> HttpReader::receiveBody() {
    if (const bool isOpen = co_await stream_.receive(); !isOpen) {
        error_code error;
        state_->feed({}, error);
        if (error) {
            throwCutOff();
        }
    }
}

Task<> HttpReader::receiveInPlace() {
    std::string& body = state_->body;
    const std::size_t had = body.size();
    body.resize_and_overwrite(had + state_->lengthToCome,
                              [](char* /*bytes*/, std::size_t size) { return size; });
    const std::size_t received = co_await stream_.receiveInto(std::span(body).subspan(had));
    body.resize(had + received);
    if (received == 0) {
        throwCutOff();
    }
    error_code none; // Any bytes make a body.
    state_->feed(std::string_view(body).substr(had), none);
}

Task<bool> HttpReader::readHead() {
    state_->clear();
    if (kind_ == Reads::Requests) {
        state_->parser.emplace<0>(*state_);
    } else {
        state_->parser.emplace<1>(*state_);
    }
    bool isOpen = true;
    while (isOpen && !state_->headDone) {
        if (!parseUnread()) {
            isOpen = co_await stream_.receive();
        }
    }
    co_return isOpen;
}

const HttpHead& HttpReader::head() const {
    return state_->head;
}

Task<std::string_view> HttpReader::readSome() {
    while (state_->body.empty() && !state_->done) {
        if (!parseUnread()) {
            co_await receiveBody();
        }
    }
    state_->piece.clear();
    state_->piece.swap(state_->body);
    co_return state_->piece;
}

void HttpReader::checkLength(std::size_t largest) const {
    if (state_->announcedLength > largest) {
        throw tooLong(largest);
    }
}

Task<std::string> HttpReader::readAll(std::size_t largest, std::function<void(std::size_t)> onGrowth) {
    constexpr std::size_t parserPadding = 64; // Lets simdjson read the body where it is.
    checkLength(largest);
    std::string& body = state_->body;
    body.reserve(state_->announcedLength + parserPadding);
    while (!state_->done) {
        if (stream_.unread().empty() && state_->lengthToCome >= leastReceivedInPlace) {
            co_await receiveInPlace();
        } else if (!parseUnread()) {
            co_await receiveBody();
        }
        if (body.size() > largest) {
            throw tooLong(largest);
        }
        if (onGrowth) {
            onGrowth(body.size());
        }
    }
    co_return std::exchange(body, {});
}

std::size_t HttpReader::announcedLength() const {
    return state_->announcedLength;
}

bool HttpReader::isDone() const {
    return state_->done;
}

bool HttpReader::keepsAlive() const {
    return state_->keepsAlive;
}

std::string_view reasonPhrase(int status) {
    return http::obsolete_reason(static_cast<http::status>(status));
}

} // namespace headgate
