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

/// A workspace and its recent calls. Reading either can take seconds, so they last from one draft to the
/// next.
class Reviewer::Source {
public:
    explicit Source(const WorkspaceAddress& address) : workspace(address) {}

    RecordingPtr recording(Duration span, const std::stop_token& stop) {
        const RulesPtr rules = loop.wait(workspace.loadRules());
        if (!recording_ || span_ != span || age_.elapsed() > recordingServesFor ||
            recording_->rules->policyStamp != rules->policyStamp) {
            recording_ = loop.wait(record(workspace, span, mostCallsReplayed, stop));
            span_ = span;
            age_ = {};
        }
        return recording_;
    }

    EventLoop loop;
    Workspace workspace;

private:
    RecordingPtr recording_;
    Duration span_{};
    Stopwatch age_;
};

/// The work on one draft.
struct Reviewer::Run {
    Order order;
    std::stop_token stop;
    Stopwatch sinceEdit;
    RecordingPtr recording;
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
    warning_.post([this] { source_.reset(); });
    Q_EMIT changed();
}

void Reviewer::reset() {
    review_ = {};
    stop();
}

void Reviewer::start(const Order& order) {
    std::exchange(stop_, {}).request_stop();
    review_ = {.changes = std::move(review_.changes), .canOnlyWatch = review_.canOnlyWatch};
    post(checking_, &Reviewer::check, {order, stop_.get_token()});
    Q_EMIT changed();
}

void Reviewer::post(const Worker& worker, Step step, Run run) {
    worker.post([this, step, run = std::move(run)] mutable {
        try {
            if (!run.stop.stop_requested()) {
                (this->*step)(run);
            }
        } catch (const std::exception& error) {
            finish(run, error.what());
        }
    });
}

void Reviewer::finish(const Run& run, const std::string& replayFailure) {
    publish(run.stop, [replayFailure](Review& review) {
        review.stage = Review::Stage::Done;
        review.replayFailure = replayFailure;
    });
}

void Reviewer::check(Run& run) {
    const Policy& base = *run.order.base;
    const Policy& draft = *run.order.draft;
    const Review checked{.stage = Review::Stage::Checked,
                         .changes = diffPolicies(base, draft),
                         .canOnlyWatch = onlyWatching(draft, base) != draft,
                         .fault = findPolicyFault(draft)};
    publish(run.stop, [checked](Review& review) { review = checked; });
    if (run.order.workspace && checked.fault.empty()) {
        post(warning_, &Reviewer::warn, run);
    } else {
        finish(run);
    }
}

void Reviewer::warn(Run& run) {
    sleepUnless(run.stop, typingPause - run.sinceEdit.elapsed());
    if (run.stop.stop_requested()) {
        return;
    }
    if (!source_) {
        source_ = std::make_unique<Source>(*run.order.workspace);
    }
    run.recording = source_->recording(run.order.span, run.stop);
    const std::vector<std::string> cutOffs =
        source_->loop.wait(findCutOffs(source_->workspace, *run.recording, run.order.draft));
    publish(run.stop, [cutOffs](Review& review) {
        review.stage = Review::Stage::Replaying;
        review.cutOffs = cutOffs;
    });
    post(replaying_, &Reviewer::playBack, run);
}

void Reviewer::playBack(Run& run) {
    const EventLoop loop;
    Workspace workspace(*run.order.workspace);
    const OnProgress onProgress = [&](double share) {
        publish(run.stop, [share](Review& review) { review.progress = share; });
    };
    const ReplayReport report =
        replay(loop, workspace, *run.recording, run.order.draft, run.stop, onProgress);
    publish(run.stop, [report](Review& review) { review.replay = report; });
    finish(run);
}

} // namespace headgate
