#pragma once

#include "core/monitor/bucket_list.h"
#include "ui/widgets/gauge.h"

namespace headgate::ui {

/// A bucket in words, whether it is Headgate's or another program's.
struct BucketRow {
    QString id;
    QString subject;
    QString kind;
    QString limit;
    QString algorithm;
    std::optional<Level> level;
    QString left;
    QString used;
    QString held;
    QString waiting;
    QString outlook;
    Tone outlookTone = Tone::Plain;
    /// Where its limit is edited. Another program's is edited in that program's code.
    std::optional<Owner> owner;
    std::optional<BucketReading> reading;

    static BucketRow of(const BucketStatus& bucket, const Status& status);
    static BucketRow of(const WatchedKey& key);
};

/// The enforced buckets with the least left, or the watched keys where there is no workspace.
std::vector<BucketRow> tightestRows(const Status& status, const BucketList& buckets, std::size_t most);

} // namespace headgate::ui
