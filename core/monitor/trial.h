#pragma once

#include "core/store/workspace.h"

#include <QString>

namespace headgate {

/// A call that the console might send as a user.
struct TrialCall {
    std::string user;
    std::string body; ///< Of a chat completion.
    Priority priority = Priority::Normal;
    std::optional<Money> maxCost;
};

struct Trial {
    std::string model; ///< The one that it would go to, or comes nearest to. Empty if there is none.
    Money mostCost;
    bool goesNow = false;
    QString obstacle; ///< Otherwise, what the gateway would say.
};

/// Asks the script that admits calls, and takes nothing. Throws BadInput for a body that makes no sense.
Task<Trial> tryCall(Workspace& workspace, TrialCall call);

} // namespace headgate
