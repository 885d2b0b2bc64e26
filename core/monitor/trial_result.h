#pragma once

#include "core/base/money.h"

#include <QString>

namespace headgate {

/// What would become of a call, if it were sent now.
struct Trial {
    std::string model; ///< The model that would take the call, or comes nearest. Empty if there is none.
    Money mostCost;
    bool goesNow = false;
    QString obstacle; ///< Otherwise, what the gateway would say.
};

} // namespace headgate
