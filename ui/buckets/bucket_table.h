#pragma once

#include "ui/buckets/sparklines.h"
#include "ui/tables/data_table.h"

namespace headgate::ui {

/// A list of buckets. New figures never move a row while the table is in use; only sorting does.
class BucketTable : public DataTable {
    Q_OBJECT

public:
    BucketTable();

    void present(const Status& status, const BucketList& buckets);

    /// Null if none is.
    const BucketRow* selectedBucket() const;

private:
    class Drawings;

    void arrange(std::vector<BucketRow> rows, bool sorts);

    std::shared_ptr<const std::vector<BucketRow>> rows_ = std::make_shared<const std::vector<BucketRow>>();
    Sparklines sparklines_;
    Stopwatch sinceSorted_;
};

} // namespace headgate::ui
