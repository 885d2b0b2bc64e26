#pragma once

#include "core/base/words.h"

namespace headgate {

/// How a call ended, and so how sure its bill is. Stored by position.
enum class Outcome { Reported, Estimated, Unconfirmed, Failed, Refused, Released };
constexpr Words<Outcome, 6> outcomeWords{
    "an outcome", {"reported", "estimated", "unconfirmed", "failed", "refused", "released"}};

} // namespace headgate
