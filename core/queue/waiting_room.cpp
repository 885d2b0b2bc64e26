#include "core/queue/waiting_room.h"

namespace headgate {
namespace {

// A bucket is not kept idle for a call that is known to be stuck elsewhere for longer.
constexpr Duration longestClaimedWait = 1s;
// The tickets of a gateway that has died stop counting without notice.
constexpr Duration pollBehindOthers = 1s;
constexpr std::size_t mostPlacesReported = 16;

} // namespace

WaitingRoom::Place::Place(WaitingRoom& room, const Executor& executor, std::string user, Priority priority,
                          std::string tag)
    : room_(room), priority_(priority), tag_(std::move(tag)), wakeup_(executor) {
    const Instant arrival = room.nextTurn();
    call_ = {std::move(user), arrival, arrival, 0, &wakeup_};
}

WaitingRoom::Place::~Place() {
    leave();
}

void WaitingRoom::Place::join(const Verdict& verdict, const std::vector<Offer>& offers) {
    const Bottleneck& bottleneck = verdict.bottleneck;
    LaneName name{bottleneck.subjectKey, bottleneck.bucketId, priority_};
    const Subject subject = Subject::fromKey(name.subjectKey);
    if (offers.size() > 1 &&
        (subject.kind == Subject::Kind::Model || name.bucketId.find('@') != std::string::npos)) {
        for (const Offer& offer : offers) {
            name.models += offer.model + '\n';
        }
    }
    std::map<Bucket, std::int64_t> needs;
    const auto isShared = [&](const std::string& key) {
        return key != Subject{Subject::Kind::User, call_.user}.key();
    };
    if (isShared(name.subjectKey) && verdict.obstacle.wait <= longestClaimedWait) {
        for (const auto& [bucket, number] : claims_) {
            needs[bucket] = room_.claims_.at(number).need;
        }
        if (lane_ && isShared((*lane_)->first.subjectKey)) {
            needs[{(*lane_)->first.subjectKey, (*lane_)->first.bucketId}] = call_.need;
        }
    }
    pause_ = bottleneck.worthAskingIn;
    const auto askWithin = [this](std::optional<Duration> time) {
        pause_ = time ? std::min(pause_.value_or(*time), *time) : pause_;
    };
    askWithin(bottleneck.callsAhead > 0 ? std::optional(pollBehindOthers) : std::nullopt);
    for (const Bottleneck& other : verdict.alternatives) {
        needs[{other.subjectKey, other.bucketId}] = other.need;
        askWithin(other.worthAskingIn);
    }
    needs.erase({name.subjectKey, name.bucketId});

    limit_ = verdict.obstacle.text();
    if (!lane_ || (*lane_)->first != name) {
        leaveLane(false);
        enter(name, bottleneck.need);
    }
    (*lane_)->second.callsAhead = bottleneck.callsAhead;
    claim(isBehindOthers() ? decltype(needs)() : needs);
}

void WaitingRoom::Place::enter(const LaneName& name, std::int64_t need) {
    const auto [entry, isNew] = room_.lanes_.try_emplace(name);
    Lane& lane = entry->second.lane;
    if (isNew) {
        entry->second.number = ++room_.ticketsIssued_;
        room_.lanesByNumber_.emplace(entry->second.number, entry);
    }
    Place* const formerFirst = isNew ? nullptr : room_.places_.at(lane.first().arrival);
    lane_ = entry;
    hasWaited_ = true;
    call_.need = need;
    lane.add(call_);
    room_.places_.emplace(call_.arrival, this);
    if (!tag_.empty() && room_.tagged_.size() < mostPlacesReported) {
        room_.tagged_.insert(this);
    }
    if (!isBehindOthers()) {
        wakeup_.notify(); // What it waits for may have ended before Redis had a ticket to wake it by.
        if (formerFirst != nullptr) {
            formerFirst->claim({});
        }
    }
    room_.noteChange(entry->second.number, name.subjectKey);
}

void WaitingRoom::Place::claim(const std::map<Bucket, std::int64_t>& needs) {
    std::erase_if(claims_, [&](const auto& held) {
        const auto& [bucket, number] = held;
        if (!needs.contains(bucket)) {
            room_.claims_.erase(number);
            room_.noteChange(number, bucket.first);
        }
        return !needs.contains(bucket);
    });
    for (const auto& [bucket, need] : needs) {
        if (!claims_.contains(bucket)) {
            const std::int64_t number = claims_[bucket] = ++room_.ticketsIssued_;
            room_.claims_[number] = {this, bucket, need};
            wakeup_.notify();
            room_.noteChange(number, bucket.first);
        }
    }
}

Task<> WaitingRoom::Place::wait(Duration patience) {
    const Stopwatch waiting;
    if (!isBehindOthers()) {
        (*lane_)->second.dueAt = pause_ ? std::optional(room_.now_() + *pause_) : std::nullopt;
        if (const bool rung = co_await wakeup_.wait(std::min(pause_.value_or(patience), patience)); rung) {
            co_return;
        }
    }
    // An earlier call may have come over from another lane meanwhile.
    if (isBehindOthers()) {
        co_await wakeup_.wait(patience - waiting.elapsed());
    }
}

Task<> WaitingRoom::Place::rest(Duration length) {
    co_await wakeup_.wait(0s); // A ring from its time in a lane may be left over.
    co_await wakeup_.wait(length);
}

void WaitingRoom::Place::leave(bool usedTurn) {
    leaveLane(usedTurn);
    claim({});
}

void WaitingRoom::Place::leaveLane(bool usedTurn) {
    if (!lane_) {
        return;
    }
    const bool wasFirst = !isBehindOthers();
    const Lanes::iterator entry = *std::exchange(lane_, std::nullopt);
    Lane& lane = entry->second.lane;
    lane.remove(call_, usedTurn ? std::optional(room_.nextTurn()) : std::nullopt);
    room_.places_.erase(call_.arrival);
    room_.tagged_.erase(this);
    if (wasFirst && lane.size() > 0) {
        lane.first().wakeup->notify();
    }
    room_.noteChange(entry->second.number, entry->first.subjectKey);
    if (lane.size() == 0) {
        room_.lanesByNumber_.erase(entry->second.number);
        room_.lanes_.erase(entry);
    }
}

void WaitingRoom::Place::pack(Packer& out, const std::vector<std::string>& subjectKeys) const {
    std::map<std::string, std::int64_t> ahead;
    for (const std::string& subject : subjectKeys) {
        for (auto entry = room_.lanes_.lower_bound({subject, "", Priority::Critical});
             entry != room_.lanes_.end() && entry->first.subjectKey == subject; ++entry) {
            const Lane& lane = entry->second.lane;
            // Between lanes only turns count, or the firsts of two could each wait for the other.
            const bool isElsewhere = hasWaited_ && lane_ != entry;
            const std::int64_t calls = isElsewhere ? lane.turnsBefore(call_.turn) : lane.callsAheadOf(call_);
            if (entry->first.priority == priority_ && calls > 0) {
                ahead[entry->first.bucketId + subject] +=
                    lane.first().need + (calls - 1) * (lane.need() / lane.size());
            }
        }
    }
    (out << (hasWaited_ ? std::optional(call_.turn) : std::nullopt)).array(2 * ahead.size());
    for (const auto& [bucket, need] : ahead) {
        out << bucket << need;
    }
}

void WaitingRoom::noteChange(std::int64_t number, const std::string& subjectKey) {
    changed_.try_emplace(number, subjectKey);
    onChange_();
}

void WaitingRoom::resendTickets() {
    for (const auto& [name, entry] : lanes_) {
        noteChange(entry.number, name.subjectKey);
    }
    for (const auto& [number, claim] : claims_) {
        noteChange(number, claim.bucket.first);
    }
}

void WaitingRoom::packTickets(Packer& out) {
    unconfirmed_.merge(changed_);
    changed_.clear();
    out.array(2 * unconfirmed_.size());
    for (const auto& [number, subjectKey] : unconfirmed_) {
        out << subjectKey;
        if (const auto found = lanesByNumber_.find(number); found != lanesByNumber_.end()) {
            const auto& [name, entry] = *found->second;
            const Lane::Call& first = entry.lane.first();
            out.arrayOf(number, name.bucketId, name.priority, first.turn, first.need, entry.lane.need(),
                        entry.lane.size(), first.arrival);
        } else if (const auto claimed = claims_.find(number); claimed != claims_.end()) {
            const auto& [place, bucket, need] = claimed->second;
            out.arrayOf(number, bucket.second, place->priority_, place->call_.turn, need, need, 1, false);
        } else {
            out.arrayOf(number, "", 0, 0, 0, 0, 0, 0);
        }
    }
}

void WaitingRoom::addTo(WriterReport& report) const {
    report.waiting = size();
    report.waitingSince = places_.empty() ? std::nullopt : std::optional(places_.begin()->first);
    report.places.clear();
    for (const Place* place : tagged_) {
        const Entry& entry = (*place->lane_)->second;
        report.places.push_back(
            {place->tag_, entry.callsAhead + entry.lane.callsAheadOf(place->call_), place->limit_});
    }
}

void WaitingRoom::wakeLane(std::int64_t number) {
    if (const auto found = lanesByNumber_.find(number); found != lanesByNumber_.end()) {
        found->second->second.lane.first().wakeup->notify();
    } else if (const auto claimed = claims_.find(number); claimed != claims_.end()) {
        claimed->second.place->interrupt();
    }
}

void WaitingRoom::wakeLanes() {
    for (const auto& entry : lanes_) {
        entry.second.lane.first().wakeup->notify();
    }
}

void WaitingRoom::wakeLanesThatAreDue() {
    const Instant now = now_();
    for (const auto& [name, entry] : lanes_) {
        if (entry.dueAt && *entry.dueAt <= now) {
            entry.lane.first().wakeup->notify();
        }
    }
}

void WaitingRoom::wakeAll() {
    for (const auto& entry : places_) {
        entry.second->interrupt();
    }
}

} // namespace headgate
