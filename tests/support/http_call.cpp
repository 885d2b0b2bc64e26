#include "tests/support/http_call.h"

#include "core/http/json.h"

#include <openssl/crypto.h>

namespace headgate::test {
namespace {

const EventLoop& loop() {
    // OpenSSL must start first and so end last, or what it keeps for the loop's thread would leak.
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
    static const EventLoop shared;
    return shared;
}

Task<Stream> connectAndSend(Endpoint server, std::string bytes) {
    Stream stream = co_await Stream::connect(server, 10s);
    stream.expireAfter(60s);
    co_await stream.write(bytes);
    co_return stream;
}

} // namespace

std::string Chat::body() const {
    if (path == "/v1/embeddings" || path == "/v1/responses") {
        return fmt::format(R"({{"model":{},"input":{}{}{}}})", jsonString(model), jsonString(prompt),
                           fields.empty() ? "" : ",", fields);
    }
    return fmt::format(R"({{"model":{},"messages":[{{"role":"user","content":{}}}]{}{}}})", jsonString(model),
                       jsonString(prompt), fields.empty() ? "" : ",", fields);
}

std::string Chat::wire(const std::string& json) const {
    std::map<std::string, std::string> all = headers;
    all.try_emplace("x-headgate-max-wait", "0");
    all.try_emplace("content-length", std::to_string(json.size()));
    if (!key.empty()) {
        all.try_emplace("authorization", "Bearer " + key);
    }
    std::string request = "POST " + path + " HTTP/1.1\r\nhost: test\r\n";
    for (const auto& [name, value] : all) {
        request += fmt::format("{}: {}\r\n", name, value);
    }
    return request + "\r\n" + json;
}

HttpCall::HttpCall(const Endpoint& server, const std::string& bytes)
    : stream_(loop().wait(connectAndSend(server, bytes))), reader_(stream_, HttpReader::Reads::Responses) {}

void HttpCall::readHead() {
    while (result_.status < 200) {
        if (!loop().wait(reader_.readHead())) {
            throw NetError("The server closed the connection without a response.");
        }
        result_ = {reader_.head().status, reader_.head().headers};
    }
}

void HttpCall::readUntil(std::string_view text, int times) {
    readHead();
    while (QByteArray::fromStdString(result_.body).count(QByteArrayView(text)) < times && !reader_.isDone()) {
        result_.body += loop().wait(reader_.readSome());
    }
}

HttpResult HttpCall::finish() {
    readHead();
    result_.body += loop().wait(reader_.readAll(std::size_t{1} << 30U));
    return result_;
}

} // namespace headgate::test
