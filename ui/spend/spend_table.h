#pragma once

#include "core/monitor/status.h"
#include "core/spend/spend_report.h"
#include "ui/tables/data_table.h"

#include <set>

namespace headgate::ui {

/// A report's tree, as a table whose rows open.
class SpendTable : public DataTable {
    Q_OBJECT

public:
    SpendTable();
    void present(const SpendReportPtr& report, const StatusPtr& status);

    /// What tells the selected row's calls from the report's others. A row for the rest has its parent's.
    SpendFilters selectedFilters() const;

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    class Drawings;
    struct Shown;

    void arrange();
    void setOpen(int row, bool isOpen);

    SpendReportPtr report_;
    StatusPtr status_;
    std::set<std::string> open_;
    std::shared_ptr<const std::vector<Shown>> shown_;
};

} // namespace headgate::ui
