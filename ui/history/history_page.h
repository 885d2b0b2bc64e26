#pragma once

#include "core/session/jobs.h"
#include "ui/draft/change_list.h"
#include "ui/shell/page.h"
#include "ui/tables/data_table.h"

namespace headgate::ui {

/// Who changed what?
class HistoryPage : public Page {
    Q_OBJECT

public:
    explicit HistoryPage(Session& session);

protected:
    void present(const Status& status) override;

private:
    using Entries = std::shared_ptr<const std::vector<AuditEntry>>;

    QFrame* detailCard();
    void load();
    void list();
    const AuditEntry* selected() const;
    void showSelected();
    void askToRollBack();

    QLineEdit* search_ = lineEdit(tr("Search history"), tr("Author, change or reason"));
    DataTable* table_;
    Line* summary_ = new Line("note");
    QLabel* title_ = paragraph("heading");
    QLabel* signature_ = paragraph("dim");
    QLabel* reason_ = paragraph();
    ChangeList* changes_ = new ChangeList;
    QAction* rollBack_ = nullptr;

    std::vector<AuditEntry> all_;
    Entries listed_;
    std::string shownId_;
    bool isLoading_ = false;
    std::int64_t loadedStamp_ = 0;
    Instant loadedAt_;
};

} // namespace headgate::ui
