#pragma once

#include "core/limiter/survey.h"

namespace headgate {

/// The recent samples of one resolution, read from Redis once each.
class SampleCache {
public:
    explicit SampleCache(Resolution resolution) : resolution_(resolution) {}

    /// Catches up to `live`, and forgets what is older than `reach`. While no gateway writes history, the
    /// live samples stand in for it.
    Task<> refresh(Workspace& workspace, const Survey& live, Duration reach);

    Duration step() const { return resolution_.step; }

    /// Oldest first. Each past day closes with a sample of the totals that it ended on.
    std::vector<const Sample*> endingWith(const Sample& live) const;

private:
    Task<> closePastDays(Workspace& workspace, const Survey& live);

    Resolution resolution_;
    std::map<Instant, Sample> samples_;
    Instant from_ = Instant::max();
    Instant readAt_;
    std::map<std::string, Instant> closedAt_;
};

} // namespace headgate
