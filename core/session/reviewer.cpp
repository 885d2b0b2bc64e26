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

    const Recording& recording(Duration span, const std::stop_token& stop) {
        const RulesPtr rules = loop.wait(workspace.loadRules());
        if (!recording_ || span_ != span || age_.elapsed() > recordingServesFor ||
            recording_->rules->policyStamp != rules->policyStamp) {
            recording_ = loop.wait(record(workspace, span, mostCallsReplayed, stop));
            span_ = span;
            age_ = {};
        }
        return *recording_;
    }

    EventLoop loop;
    Workspace workspace;

private:
    RecordingPtr recording_;
    Duration span_{};
    Stopwatch age_;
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
    replaying_.post([this] { source_.reset(); });
    Q_EMIT changed();
}

void Reviewer::reset() {
    review_ = {};
    stop();
}

void Reviewer::start(const Order& order) {
    std::exchange(stop_, {}).request_stop();
    review_ = {.changes = std::move(review_.changes), .canOnlyWatch = review_.canOnlyWatch};
    checking_.post([this, order, sinceEdit = Stopwatch(), stop = stop_.get_token()] {
        const auto finish = [this, stop](const std::string& replayFailure) {
            publish(stop, [replayFailure](Review& review) {
                review.stage = Review::Stage::Done;
                review.replayFailure = replayFailure;
            });
        };
        if (stop.stop_requested() || !check(order, stop) || !order.workspace) {
            finish({});
            return;
        }
        replaying_.post([=, this] {
            try {
                playBack(order, sinceEdit, stop);
                finish({});
            } catch (const std::exception& error) {
                finish(error.what());
            }
        });
    });
    Q_EMIT changed();
}

bool Reviewer::check(const Order& order, const std::stop_token& stop) {
    const Review checked{.stage = Review::Stage::Checked,
                         .changes = diffPolicies(*order.base, *order.draft),
                         .canOnlyWatch = onlyWatching(*order.draft, *order.base) != *order.draft,
                         .fault = findPolicyFault(*order.draft)};
    publish(stop, [checked](Review& review) { review = checked; });
    return checked.fault.empty();
}

void Reviewer::playBack(const Order& order, const Stopwatch& sinceEdit, const std::stop_token& stop) {
    sleepUnless(stop, typingPause - sinceEdit.elapsed());
    if (stop.stop_requested()) {
        return;
    }
    if (!source_) {
        source_ = std::make_unique<Source>(order.workspace.value());
    }
    const EventLoop& loop = source_->loop;
    Workspace& workspace = source_->workspace;
    const Recording& recording = source_->recording(order.span, stop);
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
