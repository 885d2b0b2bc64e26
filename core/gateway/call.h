#pragma once

#include "core/gateway/api_error.h"
#include "core/gateway/call_plan.h"
#include "core/relay/upstream.h"

namespace headgate {

/// What the calls of one gateway thread share.
struct CallContext {
    Limiter& limiter;
    std::map<std::string, Upstream> relays;
    Duration relayTimeout{};
    std::string consoleKeyHash;

    /// Throws ApiError for a missing, unknown or revoked key.
    Task<Credential> authenticate(const Exchange& exchange);
};

/// The one path that every call takes.
class Call {
public:
    Call(CallContext& context, Exchange& exchange)
        : context_(context), limiter_(context.limiter), exchange_(exchange) {}

    /// Answers the call. What goes wrong before its caller is known is thrown instead.
    Task<> run();

private:
    Task<> route(const ChatRequest& request);
    Task<Verdict> admit(const ChatRequest& request);
    Task<> forwardAndSettle(const ChatRequest& request, const Verdict& verdict);
    Task<> refuse(const ApiError& error);

    Task<double> budgetUsed();
    Headers ownHeaders() const;

    CallContext& context_;
    Limiter& limiter_;
    Exchange& exchange_;
    AdmitRequest admission_;
    CallPlan plan_;
    CallStory story_;
    std::string model_; ///< The one that the call went to, or came nearest to.
};

} // namespace headgate
