#pragma once

#include "core/limiter/readings.h"

namespace headgate {

/// Makes the report rows of buckets. Most of many buckets are under the same few limits, so the fields that a
/// limit decides are written once.
class BucketReporter {
public:
    /// The row lasts until the next is asked for.
    const ReportRow& rowOf(const BucketReading& bucket);

private:
    struct Form {
        Limit limit;
        bool isAdaptive = false;
        ReportRow row;
        std::optional<Instant> resetsAt; ///< As the row has it.
    };

    Form& formFor(const BucketReading& bucket);

    std::vector<Form> forms_;
};

} // namespace headgate
