#include "ui/draft/policy_draft.h"

#include "core/policy/policy_edits.h"
#include "core/session/jobs.h"

#include "ui/widgets/parts.h"
#include <QAction>
#include <QApplication>
#include <QLineEdit>
#include <QPointer>
#include <QUndoStack>

namespace headgate::ui {
namespace {

constexpr std::size_t mostSteps = 200;
constexpr std::size_t fewestSteps = 3;
constexpr std::size_t mostUsersInSteps = 200'000; // Each step is a whole policy.

} // namespace

class PolicyDraft::Step : public QUndoCommand {
public:
    Step(PolicyDraft& draft, PolicyPtr before, const QObject* field)
        : draft_(draft), before_(std::move(before)), after_(draft.state_), field_(field) {}

    void undo() override { draft_.restore(before_); }

    void redo() override {
        if (draft_.state_ != after_) { // The stack also calls this on a step that has just been taken.
            draft_.restore(after_);
        }
    }

    int id() const override { return 0; }

    bool mergeWith(const QUndoCommand* other) override {
        const auto* next = dynamic_cast<const Step*>(other);
        const bool isSameField = field_ && field_ == next->field_;
        if (isSameField) {
            after_ = next->after_;
        }
        return isSameField;
    }

private:
    PolicyDraft& draft_;
    PolicyPtr before_;
    PolicyPtr after_;
    QPointer<const QObject> field_;
};

PolicyDraft::PolicyDraft(Session& session)
    : session_(session), base_(std::make_shared<const Policy>()), state_(base_), steps_(new QUndoStack(this)),
      undo_(steps_->createUndoAction(this, tr("Undo the edit"))),
      redo_(steps_->createRedoAction(this, tr("Redo the edit"))) {
    withIcon(undo_, Icon::Undo)->setShortcut(QKeySequence::Undo);
    withIcon(redo_, Icon::Redo)->setShortcuts(QKeySequence::Redo);
    connect(&reviewer_, &Reviewer::changed, this, &PolicyDraft::reviewed);
    connect(&session, &Session::updated, this, &PolicyDraft::follow);
    connect(&session, &Session::opened, this, [this] {
        lastSeen_ = nullptr;
        applying_ = false;
        workspace_.reset();
        restart(std::make_shared<const Policy>(), 0);
    });
}

void PolicyDraft::follow() {
    const RulesPtr& rules = session_.status()->rules;
    if (!rules || applying_ || std::exchange(lastSeen_, rules->policy) == rules->policy) {
        return;
    }
    if (*rules->policy == *base_) {
        baseVersion_ = rules->version;
        newer_ = nullptr;
        startReview();
    } else if ((hasEdits_ || !problems_.isEmpty()) && *rules->policy != draft_) {
        noteNewer(rules);
    } else {
        restart(rules->policy, rules->version);
    }
    if (!workspace_) {
        session_.start(
            job::workspaceAddress(), this,
            [this](const WorkspaceAddress& address) {
                workspace_ = address;
                startReview();
            },
            [](const QString&) {});
    }
}

void PolicyDraft::noteNewer(const RulesPtr& rules) {
    newer_ = rules;
    newerSignature_ = {};
    startReview();
    session_.start(
        job::readVersions(), this,
        [this, version = rules->version](const std::vector<AuditEntry>& versions) {
            if (const auto entry = std::ranges::find(versions, version, &AuditEntry::version);
                entry != versions.end()) {
                newerSignature_ = {entry->author, entry->reason};
                Q_EMIT changed();
            }
        },
        [](const QString&) {});
}

void PolicyDraft::restart(PolicyPtr base, PolicyVersion version, const PolicyPtr& draft) {
    base_ = std::move(base);
    baseVersion_ = version;
    newer_ = nullptr;
    steps_->clear(); // Going back to an earlier draft would undo what has been applied since, unseen.
    steps_->setUndoLimit(
        static_cast<int>(std::clamp(mostUsersInSteps / (base_->users.size() + 1), fewestSteps, mostSteps)));
    restore(draft ? draft : base_);
}

void PolicyDraft::restore(PolicyPtr state) {
    problems_.clear();
    if (state != state_) { // Copying or comparing a large policy would stall the window.
        state_ = std::move(state);
        draft_ = *state_;
    }
    hasEdits_ = state_ != base_ && draft_ != *base_;
    Q_EMIT replaced();
    startReview();
}

void PolicyDraft::startReview() {
    if (hasEdits_) {
        // Beside a newer version, a replay would mix up whose change does what.
        reviewer_.start({base_, state_, newer_ ? std::nullopt : workspace_, replaySpan_});
    } else {
        reviewer_.reset();
    }
    Q_EMIT changed();
}

void PolicyDraft::edit(const Edit& change) {
    change(draft_);
    if (draft_ != *state_) {
        PolicyPtr before = std::exchange(state_, std::make_shared<const Policy>(draft_));
        steps_->push(
            new Step(*this, std::move(before), qobject_cast<QLineEdit*>(QApplication::focusWidget())));
        hasEdits_ = draft_ != *base_;
        startReview();
    }
}

void PolicyDraft::replace(Policy policy) {
    const PolicyPtr before = state_;
    restore(std::make_shared<const Policy>(std::move(policy)));
    if (*before != draft_) {
        steps_->push(new Step(*this, before, nullptr));
    }
}

void PolicyDraft::discard() {
    if (newer_) {
        restart(newer_->policy, newer_->version);
    } else {
        replace(*base_);
    }
}

void PolicyDraft::rebase() {
    if (newer_) {
        restart(newer_->policy, newer_->version,
                std::make_shared<const Policy>(headgate::rebase(draft_, *base_, *newer_->policy)));
    }
}

void PolicyDraft::replayOver(Duration span) {
    replaySpan_ = span;
    startReview();
}

void PolicyDraft::setProblem(const QObject* form, const QString& problem) {
    if (problems_.value(form) != problem) {
        problems_[form] = problem;
        problems_.removeIf([](const auto& entry) { return entry.value().isEmpty(); });
        Q_EMIT changed();
    }
}

QString PolicyDraft::problem() const {
    return problems_.isEmpty() ? QString::fromStdString(review().fault) : problems_.first();
}

void PolicyDraft::send(const PolicyPtr& policy, const QString& reason, bool allowsRefill,
                       const Edit& onApplied, const Session::OnFailure& onFailure) {
    applying_ = true;
    Q_EMIT changed();
    const Job<job::Applied> applying = [=,
                                        base = baseVersion_](Backend& backend) { // The copy is the worker's.
        return job::applyPolicy({*policy, base, currentOperator(), reason.toStdString(), allowsRefill})(
            backend);
    };
    session_.start(
        applying, this,
        [this, policy, onApplied](const job::Applied& version) {
            applying_ = false;
            if (!version) {
                Q_EMIT changed();
                Q_EMIT refillRefused(version.error());
                return;
            }
            if (state_ != policy) {
                onApplied(draft_);
                state_ = std::make_shared<const Policy>(draft_);
            }
            restart(policy, *version, state_);
            Q_EMIT applied(*version);
        },
        [this, onFailure](const QString& failure) {
            applying_ = false;
            Q_EMIT changed();
            onFailure(failure);
        });
}

void PolicyDraft::apply(const QString& reason, bool allowsRefill) {
    send(
        state_, reason, allowsRefill, [](Policy&) {},
        [this](const QString& failure) { Q_EMIT failed(failure); });
}

void PolicyDraft::enforceNow(const Owner& owner, const Limit& watching, const Session::OnFailure& onFailure) {
    // A reading's copy of the limit has the amount that its schedule gives for now.
    const Limit* written = findTwin(limitsOf(*base_, owner), watching);
    if (written == nullptr) {
        onFailure(tr("That limit has been changed meanwhile, so nothing was enforced."));
        return;
    }
    const Edit change = [owner, limit = *written](Policy& policy) {
        Limits limits = limitsOf(policy, owner);
        enforce(limits, limit);
        setLimits(policy, owner, std::move(limits));
    };
    Policy enforcing = *base_;
    change(enforcing);
    send(std::make_shared<const Policy>(std::move(enforcing)), tr("Enforced a limit that had been watching"),
         false, change, onFailure);
}

} // namespace headgate::ui
