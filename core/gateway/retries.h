#pragma once

#include "core/net/sync.h"
#include "core/relay/estimator.h"
#include "core/store/verdict.h"

namespace headgate {

/// A try that came to nothing, and that the relay cannot have billed.
struct Setback {
    enum class Kind {
        Passing,   ///< The same model may take it later.
        ModelWont, ///< Only another model may.
        RelayWont, ///< Only a model of another relay may.
    };

    Kind kind = Kind::Passing;
    std::optional<Duration> retryAfter;
};

/// Decides whether, when and where one call is tried again.
class Retries {
public:
    static constexpr std::size_t mostTries = 5;
    static constexpr Duration longest = 30s;

    explicit Retries(Duration firstBackoff) : firstBackoff_(firstBackoff) {}

    /// Notes a try's setback, if it had one, and returns whether another try may follow.
    bool allowAnother(const Target& tried, const std::optional<Setback>& setback);
    const std::string& lastModel() const { return failures_.back().model; }

    /// How much longer the call may go on trying; nothing if it may not.
    std::optional<Duration> timeLeft() const;

    /// Doubles with each try, with jitter, and is at least what the relay last asked for.
    Duration backoff() const;

    /// The offers that have not been tried and then, `withFailed`, those that may work by now.
    std::vector<Offer> arrange(const std::vector<Offer>& offers, const Policy& policy, bool withFailed) const;

private:
    struct Failure {
        std::string model;
        std::string relay;
        Setback setback;
    };

    Duration firstBackoff_;
    Stopwatch sinceFirstTry_;
    std::vector<Failure> failures_;
};

} // namespace headgate
