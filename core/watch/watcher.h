#pragma once

#include "core/watch/watch_reader.h"
#include "core/watch/watch_shapes.h"

#include <set>
#include <unordered_map>

namespace headgate {

/// Finds and reads other programs' limiter keys, and never writes.
///
/// Under the preset, keys that are likely a limiter's are followed at once. Under the operator's own rules
/// they are only proposed, so that a rule that was left out stays out.
class Watcher {
public:
    static constexpr std::size_t mostKeys = 20'000;

    Watcher(RedisConnection& redis, const WatchRules& rules);

    /// Goes on through the keyspace for a few pages. Returns true when a pass is complete. `now` is Redis's
    /// time.
    Task<bool> discover(Instant now);

    /// The share of the keyspace that has been searched, until all of it has been once.
    std::optional<double> progress() const;
    bool isFull() const { return keys_.size() >= mostKeys; }
    const std::vector<WatchProposal>& proposals() const { return proposals_; }

    /// Every key found so far, in order of name.
    Task<std::vector<WatchedKey>> read(Instant now);

private:
    bool takeByRule(const std::string& key);
    bool isWorthALook(const std::string& key);
    Task<> lookAt(std::vector<std::string> keys, Instant now);
    Task<> readBatch(std::vector<WatchReader*> batch, Instant now, std::vector<WatchedKey>& readings);
    void finishPass();
    void propose();

    RedisConnection& redis_;
    std::vector<WatchRulePtr> rules_;
    bool followsProposals_;
    std::map<std::string, WatchReader> keys_;

    std::size_t primary_ = 0;
    std::string cursor_ = "0";
    bool isFirstPass_ = true;
    /// How many more keys of each family get a look in this pass. Finding a limiter's key renews it.
    std::unordered_map<std::string, int> patience_;
    WatchShapes shapes_;
    std::set<std::string> shapesSeen_; ///< In this pass.
    bool shapesChanged_ = false;
    std::vector<WatchProposal> proposals_;
};

} // namespace headgate
