#pragma once

#include "core/net/task.h"
#include "core/policy/policy.h"

namespace headgate {

/// The policy in a document. It is parsed once for all the threads of this process that have it at the same
/// time, and on none of their loops, since a large one takes long. Throws BadInput.
Task<PolicyPtr> sharedPolicy(std::string document);

} // namespace headgate
