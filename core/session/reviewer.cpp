#include "core/session/reviewer.h"

#include "core/policy/policy_edits.h"
#include "core/policy/policy_file.h"
#include "core/replay/cut_offs.h"
#include "core/replay/replay.h"

#include <condition_variable>

namespace headgate {
namespace {

constexpr Duration typingPause = 400ms;
constexpr Duration recordingServesFor = 30s; // Each keystroke must not read the whole journal again.

void sleepUnless(const std::stop_token& stop, Duration span) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
}

} // namespace

struct Reviewer::Recorded {
    RecordingPtr recording;
    Duration span{};
    Stopwatch age;
};

Reviewer::Reviewer(QObject* parent) : QObject(parent) {}

Reviewer::~Reviewer() {
    stop_.request_stop();
}

void Reviewer::publish(const std::stop_token& stop, std::function<void(Review&)> update) {
    mailbox_.post([this, stop, update = std::move(update)] {
        if (!stop.stop_requested()) {
            update(review_);
            Q_EMIT changed();
        }
    });
}

void Reviewer::stop() {
    stop_.request_stop();
    review_.stage = Review::Stage::Done;
    replaying_.post([this] { recorded_.reset(); });
    Q_EMIT changed();
}

void Reviewer::reset() {
    review_ = {};
    stop();
}

void Reviewer::start(const Order& order) {
    std::exchange(stop_, {}).request_stop();
    review_ = {.changes = std::move(review_.changes), .canOnlyWatch = review_.canOnlyWatch};
    checking_.post([this, order, stop = stop_.get_token()] {
        if (!stop.stop_requested()) {
            check(order, stop);
        }
    });
    Q_EMIT changed();
}

void Reviewer::check(const Order& order, const std::stop_token& stop) {
    const Review checked{.stage = Review::Stage::Checked,
                         .changes = diffPolicies(*order.base, *order.draft),
                         .canOnlyWatch = onlyWatching(*order.draft, *order.base) != *order.draft,
                         .fault = findPolicyFault(*order.draft)};
    publish(stop, [checked](Review& review) { review = checked; });
    if (!order.workspace || !checked.fault.empty()) {
        publish(stop, [](Review& review) { review.stage = Review::Stage::Done; });
        return;
    }
    replaying_.post([this, order, address = *order.workspace, stop] {
        try {
            playBack(order, address, stop);
        } catch (const std::exception& error) {
            publish(stop, [failure = std::string(error.what())](Review& review) {
                review.replayFailure = failure;
            });
        }
        publish(stop, [](Review& review) { review.stage = Review::Stage::Done; });
    });
}

void Reviewer::playBack(const Order& order, const WorkspaceAddress& address, const std::stop_token& stop) {
    sleepUnless(stop, typingPause);
    if (stop.stop_requested()) {
        return;
    }
    const EventLoop loop;
    Workspace workspace(address);
    const RulesPtr rules = loop.wait(workspace.loadRules());
    if (!recorded_ || recorded_->span != order.span || recorded_->age.elapsed() > recordingServesFor ||
        recorded_->recording->rules->policyStamp != rules->policyStamp) {
        recorded_ = std::make_unique<Recorded>(
            loop.wait(record(workspace, order.span, mostCallsReplayed, stop)), order.span);
    }
    const Recording& recording = *recorded_->recording;
    publish(stop, [cutOffs = loop.wait(findCutOffs(workspace, recording, order.draft))](Review& review) {
        review.stage = Review::Stage::Replaying;
        review.cutOffs = cutOffs;
    });
    const OnProgress onProgress = [&](double share) {
        publish(stop, [share](Review& review) { review.progress = share; });
    };
    publish(stop, [report = replay(loop, workspace, recording, order.draft, stop, onProgress)](
                      Review& review) { review.replay = report; });
}

} // namespace headgate
