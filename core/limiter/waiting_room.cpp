#include "core/limiter/waiting_room.h"

namespace headgate {
namespace {

// Holds on other gateways end without notice here, and an operator may raise a limit at any time.
constexpr Duration pollForHolds = 25ms;
constexpr Duration pollForEdits = 500ms;

} // namespace

Task<> WaitingRoom::Place::waitFor(const Verdict& verdict, const std::vector<Offer>& offers,
                                   Duration patience) {
    const Obstacle& obstacle = verdict.obstacle;
    LineName name{obstacle.subject.key(), obstacle.limit.bucketId()};
    // A call that could go to another model must not wait behind one that cannot.
    if (offers.size() > 1 &&
        (obstacle.subject.kind == Subject::Kind::Model || !obstacle.limit.model.empty())) {
        for (const Offer& offer : offers) {
            name.second += '\n' + offer.model;
        }
    }
    if (!line_ || (*line_)->first != name) {
        leave();
        line_ = room_.lines_.try_emplace(name).first;
        (*line_)->second.emplace(rank_, &alarm_);
        ++room_.size_;
    }
    const auto isFirst = [line = *line_, this] { return line->second.begin()->first == rank_; };
    const Stopwatch waiting;
    if (isFirst()) {
        const bool onHolds = verdict.kind == Verdict::Kind::HeldByOthers;
        const Duration pause = onHolds ? pollForHolds : std::min(obstacle.wait, pollForEdits);
        if (const bool rung = co_await alarm_.sleep(std::min(pause, patience)); rung) {
            co_return;
        }
    }
    // A more urgent call may have stepped in front meanwhile.
    if (!isFirst()) {
        co_await alarm_.sleep(patience - waiting.elapsed());
    }
}

void WaitingRoom::Place::leave() {
    if (!line_) {
        return;
    }
    auto& places = (*line_)->second;
    const bool wasFirst = places.begin()->first == rank_;
    places.erase(rank_);
    --room_.size_;
    if (places.empty()) {
        room_.lines_.erase(*line_);
    } else if (wasFirst) {
        places.begin()->second->ring();
    }
    line_.reset();
}

void WaitingRoom::wake(const std::string& subjectKey) {
    for (auto line = lines_.lower_bound({subjectKey, ""});
         line != lines_.end() && line->first.first == subjectKey; ++line) {
        line->second.begin()->second->ring();
    }
}

} // namespace headgate
