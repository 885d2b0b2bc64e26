#pragma once

#include "core/admin/orders.h"
#include "core/session/reviewer.h"
#include "core/session/session.h"

#include <QMap>

class QAction;
class QUndoStack;

namespace headgate::ui {

/// The operator's edits to the policy, from all pages together, until they are applied or discarded.
class PolicyDraft : public QObject {
    Q_OBJECT

public:
    using Edit = std::function<void(Policy&)>;

    explicit PolicyDraft(Session& session);

    const Policy& policy() const { return draft_; }
    const Policy& base() const { return *base_; }
    PolicyVersion baseVersion() const { return baseVersion_; }
    bool hasEdits() const { return hasEdits_; }
    bool isApplying() const { return applying_; }
    bool isReadOnly() const { return session_.profile().readOnly; }

    /// Each of these can be undone. What is typed in one field without leaving it is one step.
    void edit(const Edit& change);
    void replace(Policy policy);
    void discard();

    QAction* undoAction() const { return undo_; }
    QAction* redoAction() const { return redo_; }

    /// A form holds input that could not be put in the draft, so the draft is not what the operator sees
    /// and must not be applied. An empty problem clears it.
    void setProblem(const QObject* form, const QString& problem);

    /// Why the draft cannot be applied as it is; empty if it can, or if that is not known yet.
    QString problem() const;

    const Review& review() const { return reviewer_.review(); }
    Duration replaySpan() const { return replaySpan_; }
    void replayOver(Duration span);
    void stopReplay() { reviewer_.stop(); }

    /// A version that someone else applied since the edits began, or null; and who that was, and why.
    const RulesPtr& newer() const { return newer_; }
    const Signature& newerSignature() const { return newerSignature_; }

    /// Makes the edits again on top of the newer version.
    void rebase();

    void apply(const QString& reason, bool allowsRefill = false);

    /// Applies just that, and leaves the other edits in the draft.
    void enforceNow(const Owner& owner, const Limit& watching, const Session::OnFailure& onFailure);

Q_SIGNALS:
    void changed();
    /// The draft changed other than through edit(), so forms must be filled again.
    void replaced();
    void reviewed();
    void applied(headgate::PolicyVersion version);
    void failed(const QString& reason);
    void refillRefused(const headgate::BudgetRefill& refill);

private:
    class Step;

    void follow();
    void noteNewer(const RulesPtr& rules);
    /// Without a draft, there are no edits.
    void restart(PolicyPtr base, PolicyVersion version, const PolicyPtr& draft = nullptr);
    void restore(PolicyPtr state);
    void startReview();
    void send(const PolicyPtr& policy, const QString& reason, bool allowsRefill, const Edit& onApplied,
              const Session::OnFailure& onFailure);

    Session& session_;
    PolicyPtr lastSeen_;
    PolicyPtr base_;
    PolicyVersion baseVersion_ = 0;
    Policy draft_;
    PolicyPtr state_; ///< A copy of the draft that other threads and the undo stack can share.
    RulesPtr newer_;
    Signature newerSignature_;
    QMap<const QObject*, QString> problems_;
    bool hasEdits_ = false;
    bool applying_ = false;

    QUndoStack* steps_;
    QAction* undo_;
    QAction* redo_;
    Reviewer reviewer_;
    std::optional<WorkspaceAddress> workspace_;
    Duration replaySpan_ = 1h;
};

} // namespace headgate::ui
