#pragma once

#include "core/http/http.h"
#include "core/net/event_loop.h"

#include <QJsonDocument>
#include <QJsonValue>

#include <map>

namespace headgate::test {

struct HttpResult {
    int status = 0;
    Headers headers;
    std::string body;

    std::string header(std::string_view name) const { return std::string(headers[name]); }
    QJsonDocument json() const { return QJsonDocument::fromJson(QByteArray::fromStdString(body)); }
    QString errorCode() const { return json()["error"]["code"].toString(); }
    QString errorMessage() const { return json()["error"]["message"].toString(); }
};

/// A request for a chat completion. Unless it says otherwise, it will not wait for a limit.
struct Chat {
    std::string key;
    std::string model = "m";
    std::string fields = R"("max_tokens":10)";
    std::map<std::string, std::string> headers;
    std::string prompt = "Hello";
    std::string path = "/v1/chat/completions"; ///< The body takes the shape that the path asks for.

    std::string body() const;
    std::string wire() const { return wire(body()); }
    std::string wire(const std::string& json) const;
};

/// A chat that waits for up to half a minute.
inline Chat waiting(const std::string& prompt, const std::string& priority = "normal") {
    return {.headers = {{"x-headgate-max-wait", "30"}, {"x-priority", priority}}, .prompt = prompt};
}

/// One request on a connection of its own. It is sent at once, and destroying it hangs up.
class HttpCall {
public:
    HttpCall(const Endpoint& server, const std::string& bytes);

    /// Blocks until the body has shown this text so many times.
    void readUntil(std::string_view text, int times = 1);

    /// Blocks until the response is complete.
    HttpResult finish();

    const HttpResult& soFar() const { return result_; }

private:
    void readHead();

    Stream stream_;
    HttpReader reader_;
    HttpResult result_;
};

inline HttpResult send(const Endpoint& server, const Chat& chat) {
    return HttpCall(server, chat.wire()).finish();
}

inline HttpResult get(const Endpoint& server, const std::string& path, const std::string& key = {},
                      const std::string& moreHeaders = {}) {
    return HttpCall(server, fmt::format("GET {} HTTP/1.1\r\nhost: test\r\nx-api-key: {}\r\n{}\r\n", path, key,
                                        moreHeaders))
        .finish();
}

} // namespace headgate::test
