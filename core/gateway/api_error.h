#pragma once

#include "core/http/exchange.h"
#include "core/relay/dialect.h"
#include "core/store/verdict.h"
#include "core/store/workspace.h"

namespace headgate {

/// An answer other than the one that the caller hoped for, in the shape that its SDK knows.
class ApiError : public Error {
public:
    template <typename... Args>
    ApiError(int httpStatus, std::string_view errorCode, fmt::format_string<Args...> message, Args&&... args)
        : Error(message, std::forward<Args>(args)...), status(httpStatus), code(errorCode) {}

    /// The refusal for a verdict that names an obstacle, reached at `now`. `advice` is how the call could fit
    /// what is left of a budget, if it could.
    static ApiError refusal(const Verdict& verdict, Instant now, const std::string& advice);
    static ApiError expiredKey();
    static ApiError blocked(const Subject& subject, const Block& block);

    Response response(Vendor vendor, const Headers& more = {}) const;

    /// For a stream that has begun. Without it, SDKs take a broken stream for a finished one.
    std::string event(const Dialect& dialect) const;

    int status;
    std::string_view code;
    Headers headers;

private:
    std::string json(Vendor vendor) const;
};

/// Whose SDK a request came from.
Vendor vendorOf(const Exchange& exchange);

/// Adds the x-ratelimit-* headers for one unit.
void addRateHeaders(Headers& headers, Unit unit, const Headroom& headroom);

} // namespace headgate
