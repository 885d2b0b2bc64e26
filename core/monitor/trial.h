#pragma once

#include "core/monitor/trial_result.h"
#include "core/policy/scope.h"
#include "core/store/workspace.h"

namespace headgate {

/// A call that the console might send as a user.
struct TrialCall {
    Subject user;
    std::string body; ///< Of a chat completion.
    Priority priority = Priority::Normal;
    std::optional<Money> maxCost;
};

/// Asks the script that admits calls, and takes nothing. Throws BadInput for a body that makes no sense.
Task<Trial> tryCall(Workspace& workspace, TrialCall call);

} // namespace headgate
