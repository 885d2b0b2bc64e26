#include "core/limiter/waiting_room.h"

namespace headgate {
namespace {

// A call has a ticket with one model only, so nothing tells it when another of its tier comes free.
constexpr Duration pollForOtherModels = 100ms;
// The tickets of a gateway that has died stop counting without notice.
constexpr Duration pollBehindOthers = 1s;
constexpr std::size_t mostPlacesReported = 16;

} // namespace

WaitingRoom::Place::Place(WaitingRoom& room, const Executor& executor, std::string user, Priority priority,
                          std::string tag)
    : room_(room), priority_(priority), tag_(std::move(tag)), alarm_(executor) {
    const Instant arrival = room.nextTurn();
    call_ = {std::move(user), arrival, arrival, 0, &alarm_};
}

WaitingRoom::Place::~Place() {
    leave();
}

void WaitingRoom::Place::join(const Verdict& verdict, const std::vector<Offer>& offers) {
    const Bottleneck& bottleneck = verdict.bottleneck;
    LaneName name{bottleneck.subjectKey, bottleneck.bucketId, priority_};
    pause_ = bottleneck.worthAskingIn;
    if (bottleneck.callsAhead > 0) {
        pause_ = std::min(pause_.value_or(pollBehindOthers), pollBehindOthers);
    }
    const bool isModelsOwn = Subject::fromKey(name.subjectKey).kind == Subject::Kind::Model;
    if (offers.size() > 1 && (isModelsOwn || name.bucketId.find('@') != std::string::npos)) {
        for (const Offer& offer : offers) {
            name.models += offer.model + '\n';
        }
        pause_ = std::min(pause_.value_or(pollForOtherModels), pollForOtherModels);
    }
    limit_ = verdict.obstacle.text();
    if (!lane_ || (*lane_)->first != name) {
        leave();
        const auto [lane, isNew] = room_.lanes_.try_emplace(name);
        if (isNew) {
            lane->second.number = ++room_.lanesOpened_;
            room_.lanesByNumber_.emplace(lane->second.number, lane);
        }
        lane_ = lane;
        hasWaited_ = true;
        call_.need = bottleneck.need;
        lane->second.lane.add(call_);
        room_.places_.emplace(call_.arrival, this);
        if (!tag_.empty() && room_.tagged_.size() < mostPlacesReported) {
            room_.tagged_.insert(this);
        }
        // What it waits for may have ended before Redis had a ticket to wake it by.
        if (!isBehindOthers() && (isNew || !pause_)) {
            alarm_.ring();
        }
        room_.noteChange(lane);
    }
    (*lane_)->second.callsAhead = bottleneck.callsAhead;
}

Task<> WaitingRoom::Place::wait(Duration patience) {
    const Stopwatch waiting;
    if (!isBehindOthers()) {
        (*lane_)->second.dueAt = pause_ ? std::optional(room_.now_() + *pause_) : std::nullopt;
        if (const bool rung = co_await alarm_.sleep(std::min(pause_.value_or(patience), patience)); rung) {
            co_return;
        }
    }
    // An earlier call may have come over from another lane meanwhile.
    if (isBehindOthers()) {
        co_await alarm_.sleep(patience - waiting.elapsed());
    }
}

Task<> WaitingRoom::Place::rest(Duration length) {
    co_await alarm_.sleep(0s); // A ring from its time in a lane may be left over.
    co_await alarm_.sleep(length);
}

void WaitingRoom::Place::leave(bool usedTurn) {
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
        lane.first().alarm->ring();
    }
    room_.noteChange(entry);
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
            if (const std::int64_t calls = entry->first.priority == priority_ ? lane.callsAheadOf(call_) : 0;
                calls > 0) {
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

void WaitingRoom::noteChange(Lanes::iterator lane) {
    changed_.try_emplace(lane->second.number, lane->first.subjectKey);
    onChange_();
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
        found->second->second.lane.first().alarm->ring();
    }
}

void WaitingRoom::wakeLanes() {
    for (const auto& entry : lanes_) {
        entry.second.lane.first().alarm->ring();
    }
}

void WaitingRoom::wakeLanesThatAreDue() {
    const Instant now = now_();
    for (const auto& [name, entry] : lanes_) {
        if (entry.dueAt && *entry.dueAt <= now) {
            entry.lane.first().alarm->ring();
        }
    }
}

void WaitingRoom::wakeAll() {
    for (const auto& entry : places_) {
        entry.second->interrupt();
    }
}

} // namespace headgate
