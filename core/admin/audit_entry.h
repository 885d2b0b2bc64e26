#pragma once

#include "core/policy/policy.h"

namespace headgate {

struct AuditEntry {
    std::string id;
    Instant at;
    std::string author;
    std::string summary;
    std::string reason;
    std::optional<PolicyVersion> version; ///< If the action was to apply one.
};

} // namespace headgate
