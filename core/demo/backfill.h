#pragma once

#include "core/demo/cast_keys.h"

namespace headgate {

/// How much of the Demo's past is played call by call: enough for the Overview's usual range.
constexpr Duration demoPlayedFor = 16min;

/// Plays the story from `from` up to now through the limiter, at times of its own, so that the buckets and
/// the journal have a past from the first second.
Task<> playDemoCalls(WorkspaceAddress address, const CastKeys& keys, Instant from);

} // namespace headgate
