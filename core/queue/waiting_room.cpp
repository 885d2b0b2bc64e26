#include "core/queue/waiting_room.h"

#include "core/store/run_protocol.h"

namespace headgate {
namespace {

// A bucket is not kept idle for a call that is known to be stuck elsewhere for longer.
constexpr Duration longestStandbyWait = 1s;
// The tickets of a gateway that has died stop counting without notice.
constexpr Duration pollBehindOthers = 1s;
constexpr std::size_t mostTicketsReported = 16;

} // namespace

WaitingRoom::Ticket::Ticket(WaitingRoom& room, const Executor& executor, std::string user, Priority priority,
                            std::string tag)
    : room_(room), priority_(priority), tag_(std::move(tag)), wakeup_(executor) {
    const Instant arrival = room.nextRank();
    call_ = {std::move(user), arrival, arrival, 0, &wakeup_};
}

WaitingRoom::Ticket::~Ticket() {
    leave();
}

void WaitingRoom::Ticket::join(const Verdict& verdict, const std::vector<Offer>& offers) {
    const Bottleneck& bottleneck = verdict.bottleneck;
    QueueName name{bottleneck.subjectKey, bottleneck.bucketId, priority_};
    const Subject subject = Subject::fromKey(name.subjectKey);
    if (offers.size() > 1 && (subject.kind == Subject::Kind::Model || name.bucketId.contains('@'))) {
        for (const Offer& offer : offers) {
            name.models += offer.model + '\n';
        }
    }
    std::map<Bucket, std::int64_t> needs;
    const auto isShared = [&](const std::string& key) { return key != call_.user; };
    if (isShared(name.subjectKey) && verdict.obstacle.wait <= longestStandbyWait) {
        for (const auto& [bucket, number] : standbys_) {
            needs[bucket] = room_.standbys_.at(number).need;
        }
        if (queue_ && isShared((*queue_)->first.subjectKey)) {
            needs[{(*queue_)->first.subjectKey, (*queue_)->first.bucketId}] = call_.need;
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
    if (!queue_ || (*queue_)->first != name) {
        leaveQueue(false);
        enter(name, bottleneck.need);
    }
    (*queue_)->second.callsAhead = bottleneck.callsAhead;
    standBy(isBehindOthers() ? decltype(needs)() : needs);
}

void WaitingRoom::Ticket::enter(const QueueName& name, std::int64_t need) {
    const auto [entry, isNew] = room_.queues_.try_emplace(name);
    FairQueue& queue = entry->second.queue;
    if (isNew) {
        entry->second.number = ++room_.ticketsIssued_;
        room_.queuesByNumber_.emplace(entry->second.number, entry);
    }
    Ticket* const formerFirst = isNew ? nullptr : room_.tickets_.at(queue.first().arrival);
    queue_ = entry;
    hasWaited_ = true;
    call_.need = need;
    queue.add(call_);
    room_.tickets_.emplace(call_.arrival, this);
    if (!tag_.empty() && room_.tagged_.size() < mostTicketsReported) {
        room_.tagged_.insert(this);
    }
    if (!isBehindOthers()) {
        wakeup_.notify(); // What it waits for may have ended before Redis had a ticket to wake it by.
        if (formerFirst != nullptr) {
            formerFirst->standBy({});
        }
    }
    room_.noteChange(entry->second.number, name.subjectKey);
}

void WaitingRoom::Ticket::standBy(const std::map<Bucket, std::int64_t>& needs) {
    std::erase_if(standbys_, [&](const auto& held) {
        const auto& [bucket, number] = held;
        if (!needs.contains(bucket)) {
            room_.standbys_.erase(number);
            room_.noteChange(number, bucket.first);
        }
        return !needs.contains(bucket);
    });
    for (const auto& [bucket, need] : needs) {
        if (!standbys_.contains(bucket)) {
            const std::int64_t number = standbys_[bucket] = ++room_.ticketsIssued_;
            room_.standbys_[number] = {this, bucket, need};
            wakeup_.notify();
            room_.noteChange(number, bucket.first);
        }
    }
}

Task<> WaitingRoom::Ticket::wait(Duration patience) {
    const Stopwatch waiting;
    if (!isBehindOthers()) {
        (*queue_)->second.dueAt = pause_ ? std::optional(room_.now_() + *pause_) : std::nullopt;
        if (const bool rung = co_await wakeup_.wait(std::min(pause_.value_or(patience), patience)); rung) {
            co_return;
        }
    }
    // An earlier call may have come over from another queue meanwhile.
    if (isBehindOthers()) {
        co_await wakeup_.wait(patience - waiting.elapsed());
    }
}

Task<> WaitingRoom::Ticket::rest(Duration length) {
    co_await wakeup_.wait(0s); // A ring from its time in a queue may be left over.
    co_await wakeup_.wait(length);
}

void WaitingRoom::Ticket::leave(bool wasAdmitted) {
    leaveQueue(wasAdmitted);
    standBy({});
}

void WaitingRoom::Ticket::leaveQueue(bool wasAdmitted) {
    if (!queue_) {
        return;
    }
    const bool wasFirst = !isBehindOthers();
    const Queues::iterator entry = *std::exchange(queue_, std::nullopt);
    FairQueue& queue = entry->second.queue;
    queue.remove(call_, wasAdmitted ? std::optional(room_.nextRank()) : std::nullopt);
    room_.tickets_.erase(call_.arrival);
    room_.tagged_.erase(this);
    if (wasFirst && queue.size() > 0) {
        queue.first().wakeup->notify();
    }
    room_.noteChange(entry->second.number, entry->first.subjectKey);
    if (queue.size() == 0) {
        room_.queuesByNumber_.erase(entry->second.number);
        room_.queues_.erase(entry);
    }
}

void WaitingRoom::Ticket::addNeedsAhead(std::vector<NeedAhead>& needs, const std::string& subjectKey) const {
    if (room_.queues_.empty()) {
        return;
    }
    for (auto entry = room_.queues_.lower_bound({subjectKey, "", Priority::Critical});
         entry != room_.queues_.end() && entry->first.subjectKey == subjectKey; ++entry) {
        const FairQueue& queue = entry->second.queue;
        // Between queues only ranks count, or the firsts of two could each wait for the other.
        const bool isElsewhere = hasWaited_ && queue_ != entry;
        const std::int64_t calls = isElsewhere ? queue.ranksBefore(call_.rank) : queue.callsAheadOf(call_);
        if (entry->first.priority != priority_ || calls == 0) {
            continue;
        }
        if (needs.empty() || needs.back().subject != subjectKey ||
            needs.back().bucket != entry->first.bucketId) {
            needs.emplace_back(subjectKey, entry->first.bucketId);
        }
        needs.back().need += queue.first().need + (calls - 1) * (queue.need() / queue.size());
    }
}

void WaitingRoom::noteChange(std::int64_t number, const std::string& subjectKey) {
    changed_.try_emplace(number, subjectKey);
    onChange_();
}

void WaitingRoom::resendTickets() {
    for (const auto& [name, entry] : queues_) {
        noteChange(entry.number, name.subjectKey);
    }
    for (const auto& [number, standby] : standbys_) {
        noteChange(number, standby.bucket.first);
    }
}

std::vector<TicketRow> WaitingRoom::changedRows() {
    unconfirmed_.merge(changed_);
    changed_.clear();
    std::vector<TicketRow> rows;
    for (const auto& [number, subjectKey] : unconfirmed_) {
        if (const auto found = queuesByNumber_.find(number); found != queuesByNumber_.end()) {
            const auto& [name, entry] = *found->second;
            const FairQueue::Call& first = entry.queue.first();
            rows.emplace_back(subjectKey, number, name.bucketId, name.priority, first.rank, first.need,
                              entry.queue.need(), entry.queue.size(), first.arrival);
        } else if (const auto standby = standbys_.find(number); standby != standbys_.end()) {
            const auto& [ticket, bucket, need] = standby->second;
            rows.emplace_back(subjectKey, number, bucket.second, ticket->priority_, ticket->call_.rank, need,
                              need, 1);
        } else {
            rows.emplace_back(subjectKey, number);
        }
    }
    return rows;
}

void WaitingRoom::addTo(WriterReport& report) const {
    report.waiting = size();
    report.waitingSince = tickets_.empty() ? std::nullopt : std::optional(tickets_.begin()->first);
    report.tickets.clear();
    for (const Ticket* ticket : tagged_) {
        const Entry& entry = (*ticket->queue_)->second;
        report.tickets.push_back(
            {ticket->tag_, entry.callsAhead + entry.queue.callsAheadOf(ticket->call_), ticket->limit_});
    }
}

void WaitingRoom::wakeQueue(std::int64_t number) {
    if (const auto found = queuesByNumber_.find(number); found != queuesByNumber_.end()) {
        found->second->second.queue.first().wakeup->notify();
    } else if (const auto standby = standbys_.find(number); standby != standbys_.end()) {
        standby->second.ticket->interrupt();
    }
}

void WaitingRoom::wakeQueues() {
    for (const auto& entry : queues_) {
        entry.second.queue.first().wakeup->notify();
    }
}

void WaitingRoom::wakeQueuesThatAreDue() {
    const Instant now = now_();
    for (const auto& [name, entry] : queues_) {
        if (entry.dueAt && *entry.dueAt <= now) {
            entry.queue.first().wakeup->notify();
        }
    }
}

void WaitingRoom::wakeAll() {
    for (const auto& entry : tickets_) {
        entry.second->interrupt();
    }
}

} // namespace headgate
