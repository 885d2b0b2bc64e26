#pragma once

#include "core/trends/headline.h"
#include "core/watch/watch_findings.h"

namespace headgate {

struct BucketList {
    static constexpr std::size_t mostOfAKind = 2000;

    /// Both have the emptiest first.
    std::vector<BucketStatus> own;
    std::vector<WatchedKey> watched;
    std::size_t leftOut = 0;
    std::optional<double> progress; ///< While only this share of the users has been read.

    /// The buckets that a user's call to a model would draw on, the user's own first.
    std::vector<const BucketStatus*> drawnOnBy(const Policy& policy, const Subject& user,
                                               const std::string& model) const;
};

} // namespace headgate
