#include "app/ctl/client_options.h"

#include "app/ctl/gateway_options.h"
#include "core/admin/edits.h"

namespace headgate::ctl {

Destination::Destination(const Arguments& arguments)
    : arguments_(arguments), options_{.relays = relaysOf(arguments), .consoleKey = newSecret()} {
    const bool sends = !arguments.estimateOnly;
    if (sends && !isOwn() && environment("HEADGATE_KEY").empty()) {
        throw BadInput("Give a relay with --relay URL, or set HEADGATE_KEY to a key for a running gateway.");
    }
    if (arguments.gateway.empty() || !arguments.redis.empty()) {
        store_.emplace(arguments, sends && isOwn() ? Store::Access::Writes : Store::Access::Reads);
        options_.workspace = store_->address();
    }
}

ApiTarget Destination::reach() {
    return isOwn() ? ApiTarget{gateway_.emplace(options_).url(), options_.consoleKey}
                   : ApiTarget::parse(gatewayUrlOf(arguments_), environment("HEADGATE_KEY"));
}

PolicyPtr Destination::policy() {
    try {
        return store_ ? store_->wait(store_->workspace().loadRules())->policy : nullptr;
    } catch (const NoWorkspace&) {
        if (isOwn() || !arguments_.redis.empty()) {
            throw;
        }
        return nullptr;
    }
}

ChatPrompt promptOf(const Arguments& arguments, ChatPrompt prompt) {
    prompt.system = arguments.system;
    readIfGiven(prompt.user, "--user", arguments.user, std::identity());
    readIfGiven(prompt.model, "--model", arguments.model, std::identity());
    readIfGiven(prompt.priority, "--priority", arguments.priority,
                [](const std::string& word) { return priorityWords.parse(word); });
    readIfGiven(prompt.maxTokens, "--max-tokens", arguments.maxTokens, parseMaxTokens);
    readIfGiven(prompt.temperature, "--temperature", arguments.temperature, parseTemperature);
    readIfGiven(prompt.topP, "--top-p", arguments.topP, parseTopP);
    readIfGiven(prompt.maxWait, "--max-wait", arguments.maxWait, parseDuration);
    readIfGiven(prompt.maxCost, "--max-cost", arguments.maxCost, Money::parse);
    return prompt;
}

} // namespace headgate::ctl
