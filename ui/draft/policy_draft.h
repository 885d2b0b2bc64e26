#pragma once

#include "core/policy/diff.h"
#include "core/session/session.h"

#include <QMap>

namespace headgate::ui {

/// The operator's edits to the policy, from all pages together, until they are applied or discarded.
class PolicyDraft : public QObject {
    Q_OBJECT

public:
    explicit PolicyDraft(Session& session);

    const Policy& policy() const { return draft_; }
    const Policy& base() const { return *base_; }
    PolicyVersion baseVersion() const { return baseVersion_; }
    bool hasEdits() const { return hasEdits_; }
    bool isApplying() const { return applying_; }
    bool isReadOnly() const { return session_.profile().readOnly; }

    void edit(const std::function<void(Policy&)>& change);
    void replace(Policy policy);
    void discard();

    /// A form holds input that could not be put in the draft, so the draft is not what the operator sees
    /// and must not be applied. An empty problem clears it.
    void setProblem(const QObject* form, const QString& problem);

    /// Why the draft cannot be applied as it is; empty if it can.
    QString problem() const;

    /// A version that someone else applied since the edits began, or null.
    const RulesPtr& newer() const { return newer_; }

    /// Makes the edits again on top of the newer version.
    void rebase();

    void apply(const QString& reason);

Q_SIGNALS:
    void changed();
    /// It changed other than through edit(), so forms must be filled again.
    void replaced();
    void applied(headgate::PolicyVersion version);
    void failed(const QString& reason);

private:
    void follow();
    void restart(PolicyPtr base, PolicyVersion version, Policy draft);

    Session& session_;
    PolicyPtr lastSeen_;
    PolicyPtr base_;
    PolicyVersion baseVersion_ = 0;
    Policy draft_;
    RulesPtr newer_;
    QMap<const QObject*, QString> problems_;
    bool hasEdits_ = false;
    bool applying_ = false;
};

} // namespace headgate::ui
