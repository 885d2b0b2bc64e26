#pragma once

#include "core/store/key_lookup.h"

#include <unordered_map>

namespace headgate {

/// A key that is not revoked, as a gateway uses it.
struct LiveKey : ClientKey {
    std::shared_ptr<const KeyLimits> parsedLimits; ///< Null if it has none.
};

using LiveKeyPtr = std::shared_ptr<const LiveKey>;

/// The client keys that one gateway thread has been shown. What it returns holds for as long as the
/// workspace's loaded rules do, because revoking or changing a key makes new rules, and no call is admitted
/// under old ones.
///
/// Look-ups have a connection of their own, so that unknown keys cannot delay the admission of other calls.
/// All that are wanted while one is under way go together in the next.
class KeyCache {
public:
    /// If it `keepsAll`, every key is loaded ahead, for calls that must pass while Redis is away.
    KeyCache(const Executor& executor, Workspace& workspace, Duration redisTimeout, bool keepsAll);

    /// The key with this hash; null if it is unknown or revoked. Throws Error if Redis cannot say.
    Task<LiveKeyPtr> find(const std::string& hash);

    /// To be called every second. Stores when keys were last used, and reloads them if it keeps all.
    Task<> tick();

    /// Must be awaited before the cache is destroyed.
    Task<> stop();

private:
    /// What the cached keys depend on. A key names its user by an ID, and the list of aliases only grows.
    struct Generation {
        std::int64_t keysStamp = 0;
        std::size_t aliases = 0;

        bool operator==(const Generation&) const = default;
    };

    struct Entry {
        LiveKeyPtr key;
        Instant useNotedAt;
    };

    struct LookUp {
        LiveKeyPtr key;
        std::exception_ptr failure;
        std::vector<Event*> waiters;
    };

    using LookUps = std::unordered_map<std::string, std::shared_ptr<LookUp>>; ///< By hash.

    void dropIfOutdated();
    std::shared_ptr<LookUp> lookUpFor(const std::string& hash);
    static void answer(const LookUps& lookUps, const std::exception_ptr& failure);
    Task<> sendLookUps();
    Task<> fetch(const LookUps& lookUps);
    void store(const std::string& hash, const LiveKeyPtr& key);
    Task<> loadAll();
    void noteUse(Entry& entry);
    Task<> writeUses();

    Executor executor_;
    Workspace& workspace_;
    RedisConnection redis_;
    bool keepsAll_;

    Generation generation_;
    std::unordered_map<std::string, Entry> keys_;
    std::unordered_map<std::string, Instant>
        misses_; ///< Apart, so that a flood of wrong keys evicts no good one.
    std::optional<Stopwatch> sinceLoadingAll_;

    LookUps unsent_;
    LookUps underWay_; ///< Only those that were sent in this generation.
    bool isLookingUp_ = false;

    KeyUses unwrittenUses_;
    bool hasWrittenUses_ = false; ///< Since the last tick.
    TaskGroup tasks_;
};

} // namespace headgate
