#include "core/limiter/key_cache.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostCachedKeys = 100'000;
constexpr std::size_t mostCachedMisses = 10'000;
constexpr Duration allKeysKeptFor = 1min;
constexpr Duration useNotedEvery = 1min;
/// A new key is never among the misses, because nobody knows it before it is stored, and a restore drops
/// them. This is for a key that comes back in another way, as when Redis is started from an older file.
constexpr Duration missKeptFor = 5s;

LiveKeyPtr liveKeyOf(ClientKey key) {
    if (key.revokedAt) {
        return nullptr;
    }
    std::shared_ptr<const KeyLimits> limits = limitsOfKey(key);
    return std::make_shared<const LiveKey>(std::move(key), std::move(limits));
}

} // namespace

KeyCache::KeyCache(const Executor& executor, Workspace& workspace, Duration redisTimeout, bool keepsAll)
    : executor_(executor), workspace_(workspace), redis_(workspace.address().redis, redisTimeout),
      keepsAll_(keepsAll), tasks_(executor) {}

void KeyCache::dropIfOutdated() {
    const Rules& rules = *workspace_.rules();
    const Generation current{rules.keysStamp, rules.lineage.aliases().size()};
    if (std::exchange(generation_, current) != current) {
        keys_.clear();
        misses_.clear();
        underWay_.clear(); // Redis may have answered these before the change.
        sinceLoadingAll_.reset();
    }
}

Task<LiveKeyPtr> KeyCache::find(const std::string& hash) {
    dropIfOutdated();
    if (const auto known = keys_.find(hash); known != keys_.end()) {
        noteUse(known->second);
        co_return known->second.key;
    }
    if (const auto miss = misses_.find(hash);
        miss != misses_.end() && std::chrono::abs(workspace_.now() - miss->second) < missKeptFor) {
        co_return nullptr;
    }
    Event answered(executor_);
    const std::shared_ptr<LookUp> lookUp = lookUpFor(hash);
    lookUp->waiters.push_back(&answered);
    if (!std::exchange(isLookingUp_, true)) {
        tasks_.spawn(sendLookUps());
    }
    co_await answered.wait();
    if (lookUp->failure) {
        std::rethrow_exception(lookUp->failure);
    }
    if (const auto known = keys_.find(hash); known != keys_.end()) {
        noteUse(known->second);
    }
    co_return lookUp->key;
}

std::shared_ptr<KeyCache::LookUp> KeyCache::lookUpFor(const std::string& hash) {
    if (const auto sent = underWay_.find(hash); sent != underWay_.end()) {
        return sent->second;
    }
    std::shared_ptr<LookUp>& lookUp = unsent_[hash];
    return lookUp ? lookUp : lookUp = std::make_shared<LookUp>();
}

void KeyCache::answer(const LookUps& lookUps, const std::exception_ptr& failure) {
    for (const auto& [hash, lookUp] : lookUps) {
        lookUp->failure = failure ? failure : lookUp->failure;
        std::ranges::for_each(lookUp->waiters, &Event::notify);
    }
}

Task<> KeyCache::sendLookUps() {
    while (!unsent_.empty()) {
        const LookUps sent = underWay_ = std::exchange(unsent_, {});
        try {
            co_await fetch(sent);
            answer(sent, nullptr);
        } catch (const std::exception&) {
            answer(sent, std::current_exception());
            // Those that queued behind a failure share it, or they would wait for a second timeout.
            answer(std::exchange(unsent_, {}), std::current_exception());
        }
        underWay_.clear();
    }
    isLookingUp_ = false;
}

Task<> KeyCache::fetch(const LookUps& lookUps) {
    Command command("HMGET", workspace_.key("keys"));
    command.words.append_range(lookUps | std::views::keys | std::views::transform(keyIdOf));
    const Reply records = co_await redis_.call(std::move(command));
    dropIfOutdated();
    for (std::size_t index = 0; const auto& [hash, lookUp] : lookUps) {
        try {
            if (const Reply& record = records.items.at(index++); !record.isNil()) {
                ClientKey key = unpackKey(workspace_.rules()->lineage, record.text);
                lookUp->key = key.hash == hash ? liveKeyOf(std::move(key)) : nullptr;
            }
            if (underWay_.contains(hash)) {
                store(hash, lookUp->key);
            }
        } catch (const Error& damage) { // Only the calls with this key fail.
            lookUp->failure =
                std::make_exception_ptr(Error("The key {} cannot be read: {}", keyIdOf(hash), damage.what()));
        }
    }
}

void KeyCache::store(const std::string& hash, const LiveKeyPtr& key) {
    if (!key) {
        if (misses_.size() >= mostCachedMisses) {
            misses_.clear();
        }
        misses_[hash] = workspace_.now();
        return;
    }
    if (keys_.size() >= mostCachedKeys && !keepsAll_) {
        keys_.clear();
    }
    keys_.try_emplace(hash, key);
}

Task<> KeyCache::loadAll() {
    const Generation before = generation_;
    std::vector<LiveKeyPtr> all;
    co_await workspace_.scan("keys", [&](const std::string&, const std::string& record) {
        try {
            all.push_back(liveKeyOf(unpackKey(workspace_.rules()->lineage, record)));
        } catch (const Error&) {
            // A call with the damaged key looks it up, and fails then.
        }
    });
    dropIfOutdated();
    if (generation_ == before) {
        std::erase(all, nullptr);
        for (const LiveKeyPtr& key : all) {
            store(key->hash, key);
        }
        sinceLoadingAll_.emplace();
    }
}

// A key's first use in a minute is stored. A thread writes at most once between two ticks, and at each tick.
void KeyCache::noteUse(Entry& entry) {
    const Instant now = workspace_.now();
    if (std::chrono::abs(now - entry.useNotedAt) < useNotedEvery ||
        entry.key->expiresAt.value_or(Instant::max()) <= now) {
        return;
    }
    unwrittenUses_[entry.key->id] = entry.useNotedAt = now;
    if (!std::exchange(hasWrittenUses_, true)) {
        tasks_.spawn(writeUses());
    }
}

Task<> KeyCache::writeUses() {
    try {
        co_await redis_.call(storeKeyUses(workspace_, std::exchange(unwrittenUses_, {})));
    } catch (const RedisError&) {
        // No call depends on it, and a key that stays in use is noted again in a minute.
    }
}

Task<> KeyCache::tick() {
    hasWrittenUses_ = !unwrittenUses_.empty();
    if (hasWrittenUses_) {
        tasks_.spawn(writeUses());
    }
    dropIfOutdated();
    if (keepsAll_ && (!sinceLoadingAll_ || sinceLoadingAll_->elapsed() > allKeysKeptFor)) {
        co_await loadAll();
    }
}

Task<> KeyCache::stop() {
    redis_.shutDown();
    co_await tasks_.join();
}

} // namespace headgate
