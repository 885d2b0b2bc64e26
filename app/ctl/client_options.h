#pragma once

#include "app/ctl/store.h"
#include "core/client/chat_request.h"
#include "core/gateway/gateway.h"

// What `send` and `batch` have in common.
namespace headgate::ctl {

/// A gateway of the command's own if it was given a relay, and otherwise a running one.
class Destination {
public:
    explicit Destination(const Arguments& arguments);

    ApiTarget reach();

    // Each gives nothing if a running gateway's Redis is not known.
    PolicyPtr policy();
    Store* store() { return store_ ? &*store_ : nullptr; }

private:
    bool isOwn() const { return !options_.relays.empty(); }

    const Arguments& arguments_;
    GatewayOptions options_;
    std::optional<Store> store_;
    std::optional<Gateway> gateway_;
};

/// `prompt` with the options that were given.
ChatPrompt promptOf(const Arguments& arguments, ChatPrompt prompt);

} // namespace headgate::ctl
