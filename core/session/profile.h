#pragma once

#include "core/base/money.h"

#include <optional>

namespace headgate {

/// Where a console connects, and what its test client calls.
struct Profile {
    enum class Way { Demo, Local, Connect };

    Way way = Way::Demo;
    std::string name;
    std::string redisUrl; ///< For Connect.
    std::string workspace = "default";
    bool readOnly = false;

    /// A relay that the console calls through a gateway of its own or, if `isGateway`, a remote gateway.
    std::string apiUrl;
    std::string apiKey;
    bool isGateway = false;
    /// Whether the console's gateway listens on the usual port from the start, for other applications.
    bool opensGateway = false;

    /// For Local: everyone's daily budget is set to this on connecting.
    std::optional<Money> dailyBudget;

    /// YAML. The preset applies if it is empty.
    std::string watchRules;

    /// Throws BadInput for whatever can be seen to be wrong without connecting.
    void check() const;

    /// The gateway that an application would call: the remote one, or else the usual one on this machine.
    std::string gatewayUrl() const;

    bool operator==(const Profile&) const = default;
};

} // namespace headgate
