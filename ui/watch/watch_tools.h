#pragma once

#include "core/session/jobs.h"
#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

class WatchRulesDialog;

/// The strip under the Buckets table that deals with other programs' limiter keys. Its actions go in the
/// menu.
class WatchTools : public QWidget {
    Q_OBJECT

public:
    WatchTools(Session& session, PolicyDraft& draft);

    /// `selectedKey` is empty unless a watched key's row is selected.
    void present(const WatchFindings& findings, const WatchedKey* selected);

Q_SIGNALS:
    /// The session's profile has new rules, and should be saved.
    void rulesChanged();
    void limitDrafted(const headgate::Owner& owner);

private:
    QAction* command(const QString& title, const std::function<void()>& action);
    QString advice(const WatchFindings& findings) const;
    WatchRulesDialog* editRules();
    void confirm(WatchChange change);
    void adopt();
    void offerWorkspace();

    Session& session_;
    PolicyDraft& draft_;
    std::optional<WatchedKey> selected_;
    QAction* refill_;
    QAction* reset_;
    QAction* adopt_;
    QWidget* keyButtons_ = new QWidget;
    QLabel* note_ = paragraph("note");
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
