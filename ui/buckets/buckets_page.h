#pragma once

#include "ui/buckets/bucket_model.h"
#include "ui/shell/page.h"
#include "ui/watch/watch_tools.h"

class QTableView;

namespace headgate::ui {

/// What is about to run dry?
class BucketsPage : public Page {
    Q_OBJECT

public:
    BucketsPage(Session& session, PolicyDraft& draft);

    void describe(View& view) const override;

Q_SIGNALS:
    /// The session's profile has new rules for watched keys.
    void rulesChanged();

protected:
    void present(const Snapshot& snapshot) override;
    bool needsWorkspace() const override { return false; }
    void resizeEvent(QResizeEvent* event) override;

private:
    void setUpTable();
    void editCurrent();
    QString summary(const Snapshot& snapshot) const;

    QLineEdit* search_ = lineEdit(tr("Search buckets"), tr("Search"));
    QPushButton* edit_ = button(tr("Edit limit…"));
    BucketModel* model_;
    QTableView* table_;
    WatchTools* watch_;
    Line* summary_ = new Line("note");
    Stopwatch sinceSorted_;
};

} // namespace headgate::ui
