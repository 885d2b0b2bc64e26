#include "core/store/policy_cache.h"

#include "core/net/event_loop.h"
#include "core/net/sync.h"
#include "core/policy/policy_file.h"

#include <map>

namespace headgate {
namespace {

/// Only the parsing loop touches them.
struct ParsedPolicies {
    std::map<std::string, std::weak_ptr<const Policy>> byDocument;
    PolicyPtr latest; ///< An edit is parsed to check it, and loaded a moment later.
};

Task<> parseOrFind(ParsedPolicies& parsed, const std::string& document, PolicyPtr& policy) {
    std::erase_if(parsed.byDocument, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<const Policy>& known = parsed.byDocument[document];
    if (policy = known.lock(); !policy) {
        known = parsed.latest = policy = std::make_shared<const Policy>(readPolicy(document).policy);
    }
    co_return;
}

} // namespace

Task<PolicyPtr> sharedPolicy(std::string document) {
    static ParsedPolicies parsed;
    static const EventLoop parsing;
    PolicyPtr policy;
    co_await runOn(parsing.executor(), parseOrFind(parsed, document, policy));
    co_return policy;
}

} // namespace headgate
