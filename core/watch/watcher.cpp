#include "core/watch/watcher.h"

#include "core/watch/watch_proposals.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr int pagesPerFirstTurn = 80;
constexpr int pagesPerLaterTurn = 10;
constexpr std::size_t keysPerPipeline = 250;
constexpr std::size_t mostFamilies = 50'000;
constexpr int looksPerFamily = 16;
constexpr Duration keptWhileMissing = 15min;

} // namespace

Watcher::Watcher(RedisConnection& redis, const WatchRules& rules)
    : redis_(redis), followsProposals_(writeWatchRules(rules) == writeWatchRules(presetWatchRules())) {
    for (const WatchRule& rule : rules) {
        rules_.push_back(std::make_shared<const WatchRule>(rule));
    }
}

std::optional<double> Watcher::progress() const {
    // Redis counts its cursor up with the bits reversed, so they are the binary digits of the share done.
    double share = 0;
    int place = 0;
    for (std::uint64_t bits = std::stoull(cursor_); bits != 0; bits >>= 1U) {
        share += std::ldexp(static_cast<double>(bits & 1U), --place);
    }
    share = (static_cast<double>(primary_) + share) /
            static_cast<double>(std::max(redis_.primaries(), primary_ + 1));
    return isFirstPass_ ? std::optional(share) : std::nullopt;
}

Task<bool> Watcher::discover(Instant now) {
    bool complete = false;
    for (int pages = isFirstPass_ ? pagesPerFirstTurn : pagesPerLaterTurn; pages > 0 && !complete; --pages) {
        Command scan("SCAN", cursor_, "COUNT", "500");
        scan.primary = primary_;
        const Reply found = co_await redis_.call(std::move(scan));
        std::vector<std::string> strangers;
        for (const Reply& key : found.items.at(1).items) {
            if (shapes_.contains(key.text)) {
                shapesSeen_.insert(key.text);
            } else if (!key.text.starts_with("headgate:{") && !takeByRule(key.text) &&
                       isWorthALook(key.text)) {
                strangers.push_back(key.text);
            }
        }
        co_await lookAt(std::move(strangers), now);
        cursor_ = found.items.at(0).text;
        if (cursor_ == "0") {
            primary_ = primary_ + 1 < redis_.primaries() ? primary_ + 1 : 0;
            complete = primary_ == 0;
        }
    }
    if (complete) {
        finishPass();
    }
    propose();
    co_return complete;
}

bool Watcher::takeByRule(const std::string& key) {
    const auto rule =
        std::ranges::find_if(rules_, [&](const WatchRulePtr& each) { return each->match(key).has_value(); });
    if (rule != rules_.end() && !isFull()) {
        keys_.try_emplace(key, key, *rule);
    }
    return rule != rules_.end();
}

bool Watcher::isWorthALook(const std::string& key) {
    if (shapes_.size() >= mostKeys) {
        return false;
    }
    if (namesALimiter(key)) {
        return true;
    }
    const std::string family = familyOf(key);
    const auto known = patience_.size() < mostFamilies ? patience_.try_emplace(family, looksPerFamily).first
                                                       : patience_.find(family);
    if (known == patience_.end() || known->second == 0) {
        return false;
    }
    --known->second;
    return true;
}

Task<> Watcher::lookAt(std::vector<std::string> keys, Instant now) {
    const WatchShapes found = co_await findShapes(redis_, std::move(keys), now);
    for (const auto& [key, shape] : found) {
        patience_[familyOf(key)] = static_cast<int>(mostKeys);
        shapes_[key] = shape;
        shapesSeen_.insert(key);
        shapesChanged_ = true;
    }
}

void Watcher::finishPass() {
    const auto gone =
        std::erase_if(shapes_, [&](const auto& entry) { return !shapesSeen_.contains(entry.first); });
    shapesChanged_ = shapesChanged_ || gone > 0;
    shapesSeen_.clear();
    patience_.clear();
    isFirstPass_ = false;
}

void Watcher::propose() {
    if (!std::exchange(shapesChanged_, false)) {
        return;
    }
    proposals_.clear();
    for (const auto& [proposal, names] : proposeRules(shapes_)) {
        proposals_.push_back(proposal);
        if (!followsProposals_ || !proposal.isLikely) {
            continue;
        }
        const auto rule = std::make_shared<const WatchRule>(proposal.rule);
        for (const std::string& name : names) {
            if (const auto known = keys_.find(name); known != keys_.end()) {
                known->second.setRule(rule);
            } else if (!isFull()) {
                keys_.try_emplace(name, name, rule);
            }
        }
    }
}

Task<std::vector<WatchedKey>> Watcher::read(Instant now) {
    // Keys that have expired make room for living ones.
    const Duration kept = isFull() ? 0s : keptWhileMissing;
    std::erase_if(keys_, [&](const auto& entry) { return entry.second.missingFor(now) > kept; });
    std::vector<WatchedKey> readings;
    for (auto next = keys_.begin(); next != keys_.end();) {
        std::vector<WatchReader*> batch;
        for (; next != keys_.end() && batch.size() < keysPerPipeline; ++next) {
            batch.push_back(&next->second);
        }
        co_await readBatch(std::move(batch), now, readings);
    }
    propose();
    co_return readings;
}

Task<> Watcher::readBatch(std::vector<WatchReader*> batch, Instant now, std::vector<WatchedKey>& readings) {
    std::vector<Reply> replies;
    const auto repliesAt = [&](std::size_t index) {
        return std::span(replies).subspan(2 * index).first<2>();
    };
    bool mustAsk = true;
    for (int round = 0; round < 2 && std::exchange(mustAsk, false); ++round) {
        std::vector<Command> commands;
        for (const WatchReader* reader : batch) {
            reader->addCommands(commands, now);
        }
        replies = co_await redis_.pipeline(std::move(commands));
        for (std::size_t index = 0; index < batch.size(); ++index) {
            mustAsk = batch[index]->learnTimeUnit(repliesAt(index)) || mustAsk;
        }
    }
    // A key that its rule cannot read may be a limiter's of another kind.
    std::vector<std::string> misfits;
    for (std::size_t index = 0; index < batch.size(); ++index) {
        const WatchedKey& reading = readings.emplace_back(batch[index]->interpret(repliesAt(index), now));
        if (batch[index]->isMisfit() && !shapes_.contains(reading.storedName) && shapes_.size() < mostKeys) {
            misfits.push_back(reading.storedName);
        }
    }
    co_await lookAt(std::move(misfits), now);
}

} // namespace headgate
