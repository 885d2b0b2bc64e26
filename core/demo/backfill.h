#pragma once

#include "core/store/workspace.h"

namespace headgate {

/// Plays the story from midnight up to now through the limiter, at times of its own, so that the Demo's
/// charts have a past from the first second.
Task<> playDemoHistory(WorkspaceAddress address);

} // namespace headgate
