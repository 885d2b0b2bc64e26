#pragma once

#include "core/doctor/doctor.h"

namespace headgate {

/// Its version, eviction, memory, persistence, and this user's rights. Throws RedisError if it does not
/// answer.
Task<> examineRedis(Workspace& workspace, std::vector<Finding>& findings);

} // namespace headgate
