#pragma once

#include "core/limiter/inspection.h"

namespace headgate {

/// Whether a bucket's subject or limit contains the text, ignoring case.
bool matchesFilter(const BucketReading& bucket, const std::string& filter);

/// Goes round all users' buckets, a slice at a time, and keeps the emptiest of those that match a filter.
class UserBuckets {
public:
    Task<> readSlice(Workspace& workspace, RulesPtr rules, std::string filter);

    const std::map<Subject, std::vector<BucketReading>>& kept() const { return kept_; }

    /// About how many more match.
    std::size_t leftOut() const { return std::max(droppedInRound_, droppedInLastRound_); }

    /// The share of the users that have been read, until all have been once.
    std::optional<double> progress() const;

private:
    Task<> beginRound(Workspace& workspace);
    void dropFullest();

    RulesPtr rules_;
    std::string filter_;
    std::vector<KnownSubject> toRead_; ///< The next are at the end.
    std::map<Subject, std::vector<BucketReading>> kept_;
    std::size_t roundSize_ = 0;
    bool hasReadAll_ = false;
    Instant listedAt_;
    std::size_t droppedInRound_ = 0;
    std::size_t droppedInLastRound_ = 0;
};

} // namespace headgate
