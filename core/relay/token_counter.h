#pragma once

#include "core/relay/api_request.h"
#include "core/relay/upstream.h"

namespace headgate {

/// Asks relays' free counting endpoints how large a call's input is, for one loop. The questions are bounded
/// in time and number, so that callers who are then refused cannot use up the relay's patience.
class TokenCounter {
public:
    /// Whether there is an endpoint that might count this request, and room for another question.
    bool mayCount(const ApiRequest& request, const std::string& relayName) const;

    /// Nothing if no count came. `headers` are those that the call itself would pass on.
    Task<std::optional<TokenCount>> count(const ApiRequest& request, const std::string& upstreamName,
                                          const std::string& relayName, Upstream& relay,
                                          const Headers& headers);

private:
    double countsLeft() const;

    std::map<std::pair<std::string, Dialect::Kind>, Stopwatch>
        lacking_; ///< Relays found to have no endpoint.
    double countsTaken_ = 0;
    Stopwatch sinceLastCount_;
};

} // namespace headgate
