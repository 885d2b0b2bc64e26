#pragma once

#include "core/limiter/journal.h"

namespace headgate {

/// What any gateway needs in order to settle a call that an application makes to its provider itself.
struct Receipt {
    struct Terms {
        std::string owner; ///< The user of the service key that asked.
        Price price;       ///< As it was at admission.
        CallStory story;

        std::string packed() const;
    };

    std::string callId;
    std::string model;
    TokenCount cap = 0;
    Terms terms;
    bool isSettled = false;
    bool hasLapsed = false;
};

Task<std::optional<Receipt>> findReceipt(Workspace& workspace, std::string name);

} // namespace headgate
