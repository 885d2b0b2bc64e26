#pragma once

#include "ui/buckets/bucket_table.h"
#include "ui/shell/page.h"
#include "ui/watch/watch_tools.h"

namespace headgate::ui {

/// What is about to run dry?
class BucketsPage : public Page {
    Q_OBJECT

public:
    BucketsPage(Session& session, PolicyDraft& draft);

    PageQuery query() const override;

Q_SIGNALS:
    /// The session's profile has new rules for watched keys.
    void rulesChanged();

protected:
    void present(const Status& status) override;
    bool needsWorkspace() const override { return false; }

private:
    QAction* addBucketCommand(const QString& caption, const QString& title,
                              std::function<void(const BucketReading&)> action);
    void offerCommands();
    static QString summary(const BucketList& buckets);

    QLineEdit* search_ = lineEdit(tr("Search buckets"), tr("Search"));
    BucketTable* table_ = new BucketTable;
    WatchTools* watch_;
    Line* summary_ = new Line("note");
    QAction* refill_ = nullptr;
    QAction* grant_ = nullptr;
    QAction* enforce_ = nullptr;
    QAction* edit_ = nullptr;
    std::shared_ptr<const BucketsResult> shown_ = std::make_shared<const BucketsResult>();
};

} // namespace headgate::ui
