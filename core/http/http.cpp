#include "core/http/http.h"

#include <QByteArray>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include <algorithm>

namespace headgate {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr std::size_t smallestBuffer = std::size_t{4} << 10U;
constexpr std::size_t largestBuffer = 2 * HttpReader::largestHead;

BadHttp tooLong(std::size_t largest) {
    return {413, fmt::format("the body is larger than {} MiB", largest >> 20U)};
}

} // namespace

void Headers::add(std::string_view name, std::string_view value) {
    const auto isPlain = [](char c) { return c >= ' ' && c <= '~'; };
    if (std::ranges::all_of(value, isPlain)) {
        fields_.emplace_back(name, value);
    } else {
        fields_.emplace_back(
            name, QByteArray(value.data(), std::ssize(value)).toPercentEncoding(" $,:()").toStdString());
    }
}

void Headers::remove(std::string_view name) {
    std::erase_if(fields_, [name](const auto& field) { return field.first == name; });
}

std::string_view Headers::operator[](std::string_view name) const {
    const auto field = std::ranges::find(fields_, name, &std::pair<std::string, std::string>::first);
    return field == fields_.end() ? std::string_view() : field->second;
}

void Headers::appendTo(std::string& message) const {
    for (const auto& [name, value] : fields_) {
        message.append(name).append(": ").append(value).append("\r\n");
    }
}

struct HttpReader::Parser {
    Parser() = default;
    virtual ~Parser() = default;
    Parser(const Parser&) = delete;
    Parser& operator=(const Parser&) = delete;

    /// Returns how many bytes it used. No bytes mean that the peer has closed.
    virtual std::size_t feed(std::string_view bytes, error_code& error) = 0;

    HttpHead head;
    std::string body;
    std::uint64_t announcedLength = 0;
    bool headDone = false;
    bool done = false;
    bool keepsAlive = false;
};

template <bool IsRequest>
struct HttpReader::BeastParser final : Parser, private http::basic_parser<IsRequest> {
    BeastParser() {
        this->header_limit(largestHead);
        this->body_limit(boost::none);
    }

    std::size_t feed(std::string_view bytes, error_code& error) override {
        std::size_t used = 0;
        if (bytes.empty()) {
            this->put_eof(error);
        } else {
            this->eager(headDone);
            used = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
        }
        headDone = this->is_header_done();
        done = this->is_done();
        if (headDone) {
            keepsAlive = this->keep_alive();
            announcedLength = this->content_length().value_or(0);
        }
        return used;
    }

private:
    void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                         error_code& /*error*/) override {
        head = {.method = method, .target = target, .isHttp11 = version >= 11};
    }
    void on_response_impl(int status, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
        head.status = status;
    }
    void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
        std::string& lower = head.headers.fields_.emplace_back(name, value).first;
        std::ranges::transform(lower, lower.begin(),
                               [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
    }
    std::size_t on_body_impl(Text bytes, error_code& /*error*/) override {
        body.append(bytes);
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
};

HttpReader::HttpReader(Stream& stream, Reads kind)
    : stream_(stream), kind_(kind), buffer_(smallestBuffer, '\0') {}

HttpReader::~HttpReader() = default;

// Returns false if the peer has closed.
Task<bool> HttpReader::parseMore() {
    if (parsed_ < filled_) {
        error_code error;
        const std::size_t used =
            parser_->feed(std::string_view(buffer_).substr(parsed_, filled_ - parsed_), error);
        parsed_ += used;
        if (error == http::error::header_limit || (used == 0 && filled_ - parsed_ > largestHead)) {
            throw BadHttp(431, fmt::format("the headers are larger than {} KiB", largestHead >> 10U));
        }
        if (error && error != http::error::need_more) {
            throw BadHttp(400, "this is not valid HTTP/1.1: " + error.message());
        }
        if (used > 0) {
            co_return true;
        }
    }
    const bool wasFull = filled_ == buffer_.size();
    std::copy(buffer_.data() + parsed_, buffer_.data() + filled_, buffer_.data());
    filled_ -= std::exchange(parsed_, 0);
    if (wasFull) {
        buffer_.resize(std::min(4 * buffer_.size(), largestBuffer));
    }
    const std::size_t count = co_await stream_.readSome(std::span(buffer_).subspan(filled_));
    filled_ += count;
    co_return count > 0;
}

void HttpReader::parseEnd() {
    error_code error;
    parser_->feed({}, error);
    if (error) {
        throw NetError("the connection closed in the middle of a message");
    }
}

Task<bool> HttpReader::readHead() {
    if (kind_ == Reads::Requests) {
        parser_ = std::make_unique<BeastParser<true>>();
    } else {
        parser_ = std::make_unique<BeastParser<false>>();
    }
    bool open = true;
    while (open && !parser_->headDone) {
        open = co_await parseMore();
    }
    co_return open;
}

const HttpHead& HttpReader::head() const {
    return parser_->head;
}

Task<std::string_view> HttpReader::readSome() {
    while (parser_->body.empty() && !parser_->done) {
        if (const bool open = co_await parseMore(); !open) {
            parseEnd();
        }
    }
    piece_.clear();
    piece_.swap(parser_->body);
    co_return piece_;
}

void HttpReader::checkLength(std::size_t largest) const {
    if (parser_->announcedLength > largest) {
        throw tooLong(largest);
    }
}

Task<std::string> HttpReader::readAll(std::size_t largest, std::function<void(std::size_t)> onGrowth) {
    constexpr std::size_t parserPadding = 64; // Lets simdjson read the body where it is.
    checkLength(largest);
    std::string& body = parser_->body;
    body.reserve(parser_->announcedLength + parserPadding);
    while (!parser_->done) {
        if (const bool open = co_await parseMore(); !open) {
            parseEnd();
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
    return parser_->announcedLength;
}

bool HttpReader::isDone() const {
    return parser_->done;
}

bool HttpReader::keepsAlive() const {
    return parser_->keepsAlive;
}

std::string_view reasonPhrase(int status) {
    return http::obsolete_reason(static_cast<http::status>(status));
}

} // namespace headgate
