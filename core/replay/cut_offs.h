#pragma once

#include "core/replay/recording.h"

namespace headgate {

/// Enough of the latest calls to know who is calling.
constexpr std::size_t mostCallsForCutOffs = 20'000;

/// Says, a sentence each, whom of the recording's callers `draft` would refuse from the moment that it is
/// applied, although the current policy would not. It only reads.
Task<std::vector<std::string>> findCutOffs(Workspace& workspace, const Recording& recording, PolicyPtr draft);

} // namespace headgate
