#include "ui/draft/policy_draft.h"

#include "core/policy/policy_file.h"

namespace headgate::ui {

PolicyDraft::PolicyDraft(Session& session) : session_(session), base_(std::make_shared<const Policy>()) {
    connect(&session, &Session::snapshotChanged, this, &PolicyDraft::follow);
    connect(&session, &Session::opened, this, [this] {
        lastSeen_ = nullptr;
        applying_ = false;
        restart(std::make_shared<const Policy>(), 0, {});
    });
}

void PolicyDraft::follow() {
    const RulesPtr& rules = session_.snapshot()->rules;
    if (!rules || applying_ || std::exchange(lastSeen_, rules->policy) == rules->policy) {
        return;
    }
    if (*rules->policy == *base_) {
        baseVersion_ = rules->version;
        newer_ = nullptr;
        Q_EMIT changed();
    } else if ((hasEdits_ || !problems_.isEmpty()) && *rules->policy != draft_) {
        newer_ = rules;
        Q_EMIT changed();
    } else {
        restart(rules->policy, rules->version, *rules->policy);
    }
}

void PolicyDraft::restart(PolicyPtr base, PolicyVersion version, Policy draft) {
    base_ = std::move(base);
    baseVersion_ = version;
    newer_ = nullptr;
    replace(std::move(draft));
}

void PolicyDraft::edit(const std::function<void(Policy&)>& change) {
    change(draft_);
    hasEdits_ = draft_ != *base_;
    Q_EMIT changed();
}

void PolicyDraft::replace(Policy policy) {
    problems_.clear();
    draft_ = std::move(policy);
    hasEdits_ = draft_ != *base_;
    Q_EMIT replaced();
    Q_EMIT changed();
}

void PolicyDraft::discard() {
    const PolicyPtr latest = newer_ ? newer_->policy : base_;
    restart(latest, newer_ ? newer_->version : baseVersion_, *latest);
}

void PolicyDraft::rebase() {
    if (newer_) {
        restart(newer_->policy, newer_->version, headgate::rebase(draft_, *base_, *newer_->policy));
    }
}

void PolicyDraft::setProblem(const QObject* form, const QString& problem) {
    if (problems_.value(form) != problem) {
        problems_[form] = problem;
        problems_.removeIf([](const auto& entry) { return entry.value().isEmpty(); });
        Q_EMIT changed();
    }
}

QString PolicyDraft::problem() const {
    if (!problems_.isEmpty()) {
        return problems_.first();
    }
    return hasEdits_ ? QString::fromStdString(findPolicyFault(draft_)) : QString();
}

void PolicyDraft::apply(const QString& reason) {
    applying_ = true;
    Q_EMIT changed();
    const auto sent = std::make_shared<const Policy>(draft_);
    session_.apply(
        {*sent, baseVersion_, currentOperator(), reason.toStdString()},
        [this, sent](PolicyVersion version) {
            applying_ = false;
            restart(sent, version, draft_);
            Q_EMIT applied(version);
        },
        [this](const QString& failure) {
            applying_ = false;
            Q_EMIT changed();
            Q_EMIT failed(failure);
        });
}

} // namespace headgate::ui
