#include "core/relay/upstream.h"

#include <QByteArray>
#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace headgate {

ApiTarget ApiTarget::parse(const std::string& url, const std::string& key) {
    ApiTarget target{BaseUrl::parse(url), QByteArray::fromStdString(key).trimmed().toStdString()};
    if (!std::ranges::all_of(target.key, [](char c) { return c > ' ' && c <= '~'; })) {
        throw BadInput("The key has a space or another character that no key has; copy it again.");
    }
    target.proxy = Proxy::fromEnvironment(target.url.endpoint);
    return target;
}

Headers headersToPassOn(const Headers& given, Vendor vendor) {
    Headers headers;
    given.forEach([&](std::string_view name, std::string_view value) {
        if (vendor == Vendor::Anthropic ? name.starts_with("anthropic-") : name == "openai-beta") {
            headers.add(name, value);
        }
    });
    if (vendor == Vendor::Anthropic && headers["anthropic-version"].empty()) {
        headers.add("anthropic-version", "2023-06-01");
    }
    return headers;
}

std::string_view apiKeyIn(const Headers& headers) {
    constexpr std::string_view scheme = "Bearer ";
    const std::string_view authorization = headers["authorization"];
    const bool isBearer = authorization.starts_with(scheme) || // The usual spelling is the quick one to test.
                          boost::istarts_with(authorization, scheme, std::locale::classic());
    return isBearer ? authorization.substr(scheme.size()) : headers["x-api-key"];
}

Upstream::Upstream(ApiTarget target) : HttpClient(std::move(target.url), std::move(target.proxy)) {
    if (!target.key.empty()) {
        openAiKey_.add("authorization", "Bearer " + target.key);
        anthropicKey_.add("x-api-key", target.key);
    }
}

Task<> Upstream::post(Connection& connection, const Dialect& dialect, std::string_view query,
                      const Headers& headers, std::string_view json, Duration timeout) const {
    co_await post(connection, dialect, query, headers, std::span(&json, 1), timeout);
}

Task<> Upstream::post(Connection& connection, const Dialect& dialect, std::string_view query,
                      const Headers& headers, std::span<const std::string_view> json,
                      Duration timeout) const {
    const Headers& key = dialect.vendor == Vendor::Anthropic ? anthropicKey_ : openAiKey_;
    const Post request{dialect.path, query, {&key, &headers}, json};
    co_await send(connection, request, timeout);
}

} // namespace headgate
