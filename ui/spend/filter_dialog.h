#pragma once

#include "core/session/spend_reader.h"
#include "ui/widgets/form_dialog.h"

namespace headgate::ui {

/// Asks for one more filter, and offers the names that have calls in the period.
class FilterDialog : public FormDialog {
    Q_OBJECT

public:
    FilterDialog(QWidget* parent, WorkspaceAddress address, SpendQuery query);

Q_SIGNALS:
    void chosen(const headgate::SpendFilters& filter);

private:
    Dimension dimension() const { return static_cast<Dimension>(dimension_->currentData().toInt()); }
    void readNames();
    void offerNames(const SpendReportPtr& report);
    void submit();

    WorkspaceAddress address_;
    SpendQuery query_;
    SpendReader reader_;
    QComboBox* dimension_ = comboBox(tr("Filter by"));
    QComboBox* name_ = comboBox(tr("Name"));
};

} // namespace headgate::ui
