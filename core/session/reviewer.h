#pragma once

#include "core/policy/diff.h"
#include "core/replay/replay_report.h"
#include "core/session/mailbox.h"
#include "core/session/worker.h"
#include "core/store/workspace_address.h"

#include <stop_token>

namespace headgate {

/// What is known of a draft so far. The fields are filled in from the top.
struct Review {
    enum class Stage { Checking, Checked, Replaying, Done };

    Stage stage = Stage::Checking;
    std::vector<Change> changes;
    bool canOnlyWatch = false; ///< Whether some of the changes could be tried as watch-only limits.
    std::string fault;         ///< Why the draft cannot be applied.
    std::vector<std::string> cutOffs;
    double progress = 0;
    std::optional<ReplayReport> replay;
    std::string replayFailure;
};

/// Compares, checks and replays a draft in the background. A newer draft stops the work on an older one.
class Reviewer : public QObject {
    Q_OBJECT

public:
    struct Order {
        PolicyPtr base;
        PolicyPtr draft;
        std::optional<WorkspaceAddress> workspace; ///< Without one, the draft is only checked.
        Duration span{};
    };

    explicit Reviewer(QObject* parent = nullptr);
    ~Reviewer() override;
    Reviewer(const Reviewer&) = delete;
    Reviewer& operator=(const Reviewer&) = delete;

    const Review& review() const { return review_; }

    /// Call stop() or reset() before a draft of another workspace.
    void start(const Order& order);

    /// Keeps what is known so far.
    void stop();
    void reset();

Q_SIGNALS:
    void changed();

private:
    class Source;

    struct Run;
    using Step = void (Reviewer::*)(Run& run);

    // Each step starts the next, or ends the review.
    void check(Run& run);
    void warn(Run& run);
    void playBack(Run& run);

    void post(const Worker& worker, Step step, Run run);
    void finish(const Run& run, const std::string& replayFailure = {});
    void publish(const std::stop_token& stop, std::function<void(Review&)> update);

    Review review_;
    std::stop_source stop_;
    std::unique_ptr<Source> source_; ///< For the warning thread alone.
    // A thread for each step, since a step can take seconds to stop and must not hold up the next draft's
    // earlier ones. Each posts to those above it, and so must end before them.
    Mailbox mailbox_;
    Worker replaying_;
    Worker warning_;
    Worker checking_;
};

} // namespace headgate
