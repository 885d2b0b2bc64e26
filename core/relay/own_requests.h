#pragma once

#include "core/relay/demand.h"

// The bodies that an application sends when it calls its provider itself. Both throw BadInput.
namespace headgate {

struct AdmitBody : Demand {
    explicit AdmitBody(const std::string& json);

    std::string id; ///< The caller's own name for the call, if it gave one.
    Duration lifetime = 10min;
};

struct SettleBody {
    explicit SettleBody(const std::string& json);

    std::string hold;
    Usage usage;
};

} // namespace headgate
