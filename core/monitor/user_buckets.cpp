#include "core/monitor/user_buckets.h"

#include "core/monitor/bucket_list.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t usersPerSlice = 200;
constexpr Duration shortestRound = 1s;

} // namespace

bool matchesFilter(const BucketReading& bucket, const std::string& filter) {
    return filter.empty() || boost::icontains(bucket.subject.text() + " " + bucket.title(), filter);
}

// Those whose names match come first, so that a search need not wait for the round.
Task<> UserBuckets::beginRound(Workspace& workspace) {
    listedAt_ = workspace.now();
    toRead_ = co_await knownUsers(workspace);
    roundSize_ = toRead_.size();
    droppedInLastRound_ = std::exchange(droppedInRound_, 0);
    std::erase_if(kept_, [&](const auto& entry) {
        return !std::ranges::binary_search(toRead_, entry.first, {}, &KnownSubject::subject);
    });
    if (!filter_.empty()) {
        std::ranges::partition(
            toRead_, [&](const KnownSubject& user) { return !boost::icontains(user.subject.name, filter_); });
    }
}

std::optional<double> UserBuckets::progress() const {
    if (hasReadAll_ || toRead_.empty()) {
        return std::nullopt;
    }
    return 1 - static_cast<double>(toRead_.size()) / static_cast<double>(roundSize_);
}

void UserBuckets::dropFullest() {
    constexpr double noneMatches = 2;
    struct Ranked {
        double least = noneMatches;
        std::size_t matching = 0;
        const Subject* user = nullptr;
    };
    std::vector<Ranked> all;
    for (const auto& [user, buckets] : kept_) {
        Ranked& ranked = all.emplace_back(Ranked{.user = &user});
        for (const BucketReading& bucket : buckets) {
            if (matchesFilter(bucket, filter_)) {
                ranked = {std::min(ranked.least, bucket.fill()), ranked.matching + 1, &user};
            }
        }
    }
    std::ranges::stable_sort(all, {}, &Ranked::least);
    for (const Ranked& ranked : std::span(all).subspan(BucketList::mostOfAKind)) {
        droppedInRound_ += ranked.matching;
        kept_.erase(kept_.find(*ranked.user));
    }
}

Task<> UserBuckets::readSlice(Workspace& workspace, RulesPtr rules, std::string filter) {
    if (rules_ != rules) {
        *this = {};
        rules_ = rules;
    }
    if (std::exchange(filter_, filter) != filter &&
        (kept_.size() >= BucketList::mostOfAKind || !toRead_.empty())) {
        droppedInRound_ = 0;
        hasReadAll_ = false;
        co_await beginRound(workspace);
    } else if (toRead_.empty() && std::chrono::abs(workspace.now() - listedAt_) >= shortestRound) {
        co_await beginRound(workspace);
    }
    const auto sliceStart =
        toRead_.end() - static_cast<std::ptrdiff_t>(std::min(toRead_.size(), usersPerSlice));
    std::vector<KnownSubject> slice(sliceStart, toRead_.end());
    toRead_.erase(sliceStart, toRead_.end());
    Inspection inspection = co_await inspectKnown(workspace, std::move(slice));
    for (SubjectReading& user : inspection.subjects) {
        kept_[user.subject] = std::move(user.buckets);
    }
    hasReadAll_ = hasReadAll_ || toRead_.empty();
    if (kept_.size() > BucketList::mostOfAKind + 2 * usersPerSlice) {
        dropFullest();
    }
}

} // namespace headgate
