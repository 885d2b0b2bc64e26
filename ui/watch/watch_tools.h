#pragma once

#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The strip under the Buckets table that deals with other programs' limiter keys. Its actions go in the
/// menu.
class WatchTools : public QWidget {
    Q_OBJECT

public:
    WatchTools(Session& session, PolicyDraft& draft);

    /// `selectedKey` is empty unless a watched key's row is selected.
    void present(const Snapshot& snapshot, const std::string& selectedKey);

Q_SIGNALS:
    /// The session's profile has new rules, and should be saved.
    void rulesChanged();
    void limitDrafted(const headgate::Owner& owner);

private:
    void loadRules(const QString& path);

    Session& session_;
    QLabel* note_ = paragraph("note");
    ProblemLabel* problem_ = new ProblemLabel;
};

} // namespace headgate::ui
