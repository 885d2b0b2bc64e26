#include "app/ctl/client_options.h"

#include "app/ctl/gateway_options.h"
#include "core/admin/edits.h"

namespace headgate::ctl {

void CallOptions::declare(CLI::App& command) {
    command.add_option("--gateway", gateway, "A running gateway; its key is HEADGATE_KEY")
        ->type_name("URL")
        ->excludes(declareRelays(command, relays)->allow_extra_args(false));
    command.add_option("--model", model, "A model or a tier; default: auto");
    command.add_option("--user", user, "Whom a call counts against; default: console");
    declareService(command, service);
    command.add_option("--priority", priority, "critical, normal or batch");
    command.add_option("--system", system, "A system prompt");
    command.add_option("--max-tokens", maxTokens, "The output cap")->type_name("N");
    command.add_option("--temperature", temperature)->type_name("0..2");
    command.add_option("--top-p", topP)->type_name("0..1");
    command.add_option("--max-cost", maxCost, "The most that a call may cost")->type_name("USD");
}

ChatPrompt CallOptions::appliedTo(ChatPrompt prompt) const {
    prompt.system = system;
    prompt.service = service;
    readIfGiven(prompt.user, "--user", user, std::identity());
    readIfGiven(prompt.model, "--model", model, std::identity());
    readIfGiven(prompt.priority, "--priority", priority,
                [](const std::string& word) { return priorityWords.parse(word); });
    readIfGiven(prompt.maxTokens, "--max-tokens", maxTokens, parseMaxTokens);
    readIfGiven(prompt.temperature, "--temperature", temperature, parseTemperature);
    readIfGiven(prompt.topP, "--top-p", topP, parseTopP);
    readIfGiven(prompt.maxCost, "--max-cost", maxCost, Money::parse);
    return prompt;
}

Destination::Destination(const CallOptions& options, bool sends)
    : options_(options), setup_{.relays = parseRelays(options.relays), .consoleKey = newSecret()} {
    if (sends && !isOwn() && environment("HEADGATE_KEY").empty()) {
        throw BadInput("Give a relay with --relay URL, or set HEADGATE_KEY to a key for a running gateway.");
    }
    if (options.gateway.empty() || !options.redis.empty()) {
        store_.emplace(options, sends && isOwn() ? Store::Access::Writes : Store::Access::Reads);
        setup_.workspace = store_->address();
    }
}

ApiTarget Destination::reach() {
    return isOwn() ? ApiTarget{gateway_.emplace(setup_).url(), setup_.consoleKey}
                   : ApiTarget::parse(gatewayUrlOrUsual(options_.gateway), environment("HEADGATE_KEY"));
}

PolicyPtr Destination::policy() {
    try {
        return store_ ? store_->wait(store_->workspace().loadRules())->policy : nullptr;
    } catch (const NoWorkspace&) {
        if (isOwn() || !options_.redis.empty()) {
            throw;
        }
        return nullptr;
    }
}

} // namespace headgate::ctl
