#pragma once

#include "core/net/task.h"
#include "core/session/profile.h"

namespace headgate {

/// Tries a profile's Redis, and whether its relay or gateway takes connections, without writing or calling
/// anything. Returns what it found, or throws Error with the reason.
Task<std::string> probe(Profile profile);

} // namespace headgate
