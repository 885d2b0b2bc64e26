#pragma once

#include "core/ledger/history.h"
#include "core/limiter/inspection.h"

namespace headgate {

struct Survey {
    Sample sample;
    Inspection inspection; ///< What the sample was made from: the shared subjects, and then the users.
};

/// Reads the shared subjects, today's top spenders and `moreUsers`.
Task<Survey> takeSurvey(Workspace& workspace, std::vector<std::string> moreUsers);

} // namespace headgate
