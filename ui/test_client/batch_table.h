#pragma once

#include "core/client/batch_plan.h"
#include "ui/tables/data_table.h"

namespace headgate::ui {

/// The rows of a batch, each with its result. Activating one shows all of it.
class BatchTable : public DataTable {
    Q_OBJECT

public:
    BatchTable();

    /// `plan` may be null.
    void present(const BatchPlanPtr& plan, const BatchResults& results);

private:
    BatchPlanPtr plan_;
    std::shared_ptr<const BatchResults> results_;
};

} // namespace headgate::ui
