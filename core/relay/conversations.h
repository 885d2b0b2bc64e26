#pragma once

#include "core/relay/demand.h"

#include <unordered_map>

namespace headgate {

/// What a relay counted for some input, and how much of that it took from its cache.
struct SeenInput {
    TokenCount tokens = 0;
    double cachedShare = 0;
};

/// The counts that relays have reported for recent conversations, by their hashes. No text is kept.
class Conversations {
public:
    struct Match {
        const Prefix* prefix = nullptr; ///< Points into the demand.
        SeenInput seen;
    };

    /// The longest beginning of the demand's conversation that was a whole call of `owner`, a hash of a
    /// caller, a model and a relay.
    std::optional<Match> find(std::uint64_t owner, const Demand& demand) const;
    void add(std::uint64_t owner, const Demand& demand, const SeenInput& seen);

private:
    struct Entry {
        TokenCount bytes = 0; ///< So that not even two conversations with one hash can differ much in size.
        SeenInput seen;
    };
    using Entries = std::unordered_map<std::uint64_t, Entry>;

    /// When the newer is full it becomes the older, whose entries go.
    Entries newer_;
    Entries older_;
};

} // namespace headgate
