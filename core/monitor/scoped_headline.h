#pragma once

#include "core/limiter/survey.h"
#include "core/monitor/journal_cache.h"
#include "core/trends/headline.h"

namespace headgate {

/// The figures of one model, plan, team or user, but for the queue, which is not kept by subject. `journal`
/// has that subject's calls.
Task<Headline> readScopedHeadline(Workspace& workspace, const Survey& live, Subject subject,
                                  const JournalCache& journal);

/// The calls that a block refused.
std::int64_t blockedSince(const JournalCache& journal, Instant since);

} // namespace headgate
