#pragma once

#include "core/ledger/call_record.h"

namespace headgate {

struct ActiveAlert {
    std::string id; ///< The same for as long as the alert lasts.
    std::string message;
    Subject subject;
    bool isGrave = false;
    std::optional<Outcome> seenInCalls; ///< The calls that show its cause, if no limit does.
    bool isAboutRedis = false;
};

} // namespace headgate
