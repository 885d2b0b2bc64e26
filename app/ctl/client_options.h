#pragma once

#include "app/ctl/store.h"
#include "core/client/chat_request.h"
#include "core/gateway/gateway.h"

// What `send` and `batch` have in common.
namespace headgate::ctl {

struct CallOptions : ReportOptions {
    std::vector<std::string> relays;
    std::string gateway;
    std::string model;
    std::string user;
    std::string service;
    std::string priority;
    std::string system;
    std::string maxTokens;
    std::string temperature;
    std::string topP;
    std::string maxCost;

    void declare(CLI::App& command);

    /// `prompt` with the options that were given.
    ChatPrompt appliedTo(ChatPrompt prompt) const;
};

/// A gateway of the command's own if it was given a relay, and otherwise a running one.
class Destination {
public:
    /// Without `sends`, the command needs no key and changes nothing.
    Destination(const CallOptions& options, bool sends);

    ApiTarget reach();

    // Each gives nothing if a running gateway's Redis is not known.
    PolicyPtr policy();
    Store* store() { return store_ ? &*store_ : nullptr; }

private:
    bool isOwn() const { return !setup_.relays.empty(); }

    const CallOptions& options_;
    GatewayOptions setup_;
    std::optional<Store> store_;
    std::optional<Gateway> gateway_;
};

} // namespace headgate::ctl
