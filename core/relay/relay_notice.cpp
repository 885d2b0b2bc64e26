#include "core/relay/relay_notice.h"

#include <QDateTime>
#include <QRegularExpression>

#include <algorithm>

namespace headgate {
namespace {

constexpr double lowShare = 0.1;
constexpr Duration longestBelieved = 24h;
constexpr Duration longestPause = 1min;
constexpr Duration longestHint = 5s; // Later replies renew it for as long as it holds.

std::optional<double> numberIn(std::string_view text) {
    bool isNumber = false;
    const double number = QByteArrayView(text).toDouble(&isNumber);
    return isNumber && number >= 0 && number < 1e15 ? std::optional(number) : std::nullopt;
}

Duration bounded(double seconds) {
    return fromSeconds(std::clamp(seconds, 0.0, toSeconds(longestBelieved)));
}

std::optional<Duration> until(const QDateTime& when, Instant now) {
    if (!when.isValid()) {
        return std::nullopt;
    }
    return bounded(static_cast<double>(when.toMSecsSinceEpoch()) / 1000 - toSeconds(now.time_since_epoch()));
}

/// Seconds, a time in RFC 3339, or a duration as Go writes it: "12ms", "6m0s".
std::optional<Duration> resetIn(std::string_view text, Instant now) {
    static const QRegularExpression inGo(R"(^(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)s)?(?:([\d.]+)ms)?$)");
    if (const std::optional<double> seconds = numberIn(text)) {
        return bounded(*seconds);
    }
    const QString written = QString::fromLatin1(text);
    if (const QRegularExpressionMatch parts = inGo.match(written); parts.hasMatch() && !text.empty()) {
        const auto part = [&](int index) { return parts.captured(index).toDouble(); };
        return bounded(part(1) * 3600 + part(2) * 60 + part(3) + part(4) / 1000);
    }
    return until(QDateTime::fromString(written, Qt::ISODate), now);
}

/// `pattern` makes a header's name out of "limit", "remaining" or "reset".
std::optional<RateHint> hintFrom(const Headers& headers, std::string_view pattern, double perCall,
                                 Instant now) {
    const auto header = [&](const char* part) { return headers[fmt::format(fmt::runtime(pattern), part)]; };
    const std::optional<double> remaining = numberIn(header("remaining"));
    const double limit = numberIn(header("limit")).value_or(0);
    if (!remaining || *remaining > lowShare * limit) {
        return std::nullopt;
    }
    const std::optional<Duration> reset = resetIn(header("reset"), now);
    if (!reset || *reset <= 0s) {
        return std::nullopt;
    }
    if (limit < 1) {
        return RateHint{.pause = std::min(*reset, longestPause)};
    }
    // The reset is when all is back, so what is missing comes back at this pace. The less is left, the
    // further below that pace the calls go.
    const double refill = toSeconds(*reset) * perCall / (limit - *remaining);
    const double slowdown = std::min(lowShare * limit / std::max(*remaining, 1.0), 4.0);
    return RateHint{.pause = *remaining > 0
                                 ? 0s
                                 : std::min({*reset, std::max<Duration>(bounded(refill), 1s), longestPause}),
                    .interval = bounded(refill * std::max(slowdown, 1.0)),
                    .lasts = std::min(*reset, longestHint)};
}

} // namespace

std::optional<Duration> retryAfterIn(const Headers& headers, Instant now) {
    if (const std::optional<double> milliseconds = numberIn(headers["retry-after-ms"])) {
        return bounded(*milliseconds / 1000);
    }
    const std::string_view text = headers["retry-after"];
    if (const std::optional<double> seconds = numberIn(text)) {
        return bounded(*seconds);
    }
    return until(QDateTime::fromString(QString::fromLatin1(text).replace("GMT", "+0000"), Qt::RFC2822Date),
                 now);
}

std::optional<RateHint> rateHintIn(const Headers& headers, TokenCount tokensPerCall, Instant now) {
    if (!headers.text().contains("ratelimit")) {
        return std::nullopt;
    }
    const auto tokens = static_cast<double>(std::max<TokenCount>(tokensPerCall, 1));
    std::optional<RateHint> slowest;
    for (const auto& [pattern, perCall] : {std::pair("x-ratelimit-{}-requests", 1.0),
                                           {"x-ratelimit-{}-tokens", tokens},
                                           {"anthropic-ratelimit-requests-{}", 1.0},
                                           {"anthropic-ratelimit-tokens-{}", tokens}}) {
        if (const std::optional<RateHint> hint = hintFrom(headers, pattern, perCall, now)) {
            const RateHint other = slowest.value_or(*hint);
            slowest = {std::max(hint->pause, other.pause), std::max(hint->interval, other.interval),
                       std::max(hint->lasts, other.lasts)};
        }
    }
    return slowest;
}

} // namespace headgate
