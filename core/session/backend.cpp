#include "core/session/backend.h"

#include "core/migration/migration.h"
#include "core/policy/policy_edits.h"
#include "core/policy/policy_file.h"

namespace headgate {
namespace {

Policy starterPolicy() {
    return readPolicy(starterPolicyText()).policy;
}

Policy withDailyBudget(Policy policy, Money budget) {
    Limit daily = Limit::dailyBudget(budget);
    if (const Limit* existing = findTwin(policy.limits, daily)) {
        daily = *existing; // For its schedule and its pace.
        daily.amount.count = budget.nanos();
    }
    putLimit(policy.limits, daily);
    return policy;
}

Monitor::Publish withAlert(ActiveAlert alert, Monitor::Publish publish) {
    return [alert = std::move(alert), publish = std::move(publish)](Snapshot snapshot) {
        Status status = *snapshot.status;
        status.alerts.push_back(alert);
        snapshot.status = std::make_shared<const Status>(std::move(status));
        publish(std::move(snapshot));
    };
}

} // namespace

Backend::Backend(Profile profile, const PageQuery& query, Monitor::Publish publish)
    : profile_(std::move(profile)) {
    profile_.check();
    address_.name = profile_.workspace;
    if (profile_.way == Profile::Way::Connect) {
        address_.redis = RedisAddress::parse(profile_.redisUrl);
    } else {
        embedded_ = profile_.way == Profile::Way::Demo
                        ? EmbeddedRedis::throwaway()
                        : EmbeddedRedis::persistent(EmbeddedRedis::localFolder());
        address_.redis = embedded_->address();
        if (const std::string& loss = embedded_->loss(); !loss.empty()) {
            publish =
                withAlert({.id = "power-cut", .message = loss, .isAboutRedis = true}, std::move(publish));
        }
    }
    workspace_ = std::make_unique<Workspace>(address_);
    if (profile_.way == Profile::Way::Demo) {
        demo_.emplace(address_);
    } else if (profile_.way == Profile::Way::Local && !profile_.readOnly) {
        prepareLocalWorkspace();
    }
    monitor_ = std::make_unique<Monitor>(loop_.executor(), address_,
                                         profile_.watchRules.empty() ? presetWatchRules()
                                                                     : readWatchRules(profile_.watchRules),
                                         std::move(publish));
    setQuery(query);
    loop_.post([this] { monitor_->start(); });
}

Backend::~Backend() {
    loop_.wait(monitor_->stop());
}

void Backend::prepareLocalWorkspace() {
    loop_.wait(migrateUnlessInUse(*workspace_));
    RulesPtr rules;
    try {
        rules = loop_.wait(workspace_->loadRules());
    } catch (const NoWorkspace&) {
        rules = nullptr;
    }
    Policy policy = rules ? *rules->policy : starterPolicy();
    if (profile_.dailyBudget) {
        policy = withDailyBudget(std::move(policy), *profile_.dailyBudget);
    }
    bookStatedCosts(policy, profile_.apiUrl);
    if (!rules || policy != *rules->policy) {
        loop_.wait(applyPolicy(
            *workspace_, {policy, rules ? rules->version : 0, currentOperator(), "Set up the Local store"}));
    }
}

void Backend::setQuery(const PageQuery& query) {
    loop_.post([this, query] { monitor_->setQuery(query); });
}

void Backend::setWatchRules(const WatchRules& rules) {
    loop_.post([this, rules] { monitor_->setWatchRules(rules); });
}

void Backend::requireWritable() const {
    if (profile_.readOnly) {
        throw Error("This connection is read-only; connect without that option to change or send anything.");
    }
}

void Backend::refreshMonitor() {
    loop_.post([this] { monitor_->refreshNow(); });
}

PolicyVersion Backend::createWorkspace() {
    Policy policy = starterPolicy();
    bookStatedCosts(policy, profile_.apiUrl);
    return write(applyPolicy(*workspace_,
                             {std::move(policy), 0, currentOperator(), "Created from the starter policy"}));
}

ApiTarget Backend::gateway() {
    requireWritable();
    if (demo_) {
        return demo_->gateway();
    }
    if (profile_.apiUrl.empty()) {
        throw Error("This connection has no relay or gateway to call; add one under Connection.");
    }
    ApiTarget api = ApiTarget::parse(profile_.apiUrl, profile_.apiKey);
    if (profile_.isGateway) {
        return api;
    }
    if (!gateway_) {
        gateway_.emplace(GatewayOptions{.listen = profile_.opensGateway ? Endpoint::parse(usualListenAddress)
                                                                        : GatewayOptions().listen,
                                        .workspace = address_,
                                        .relays = {{std::string(defaultRelay), api}},
                                        .consoleKey = consoleKey_});
    }
    return {gateway_->url(), consoleKey_};
}

} // namespace headgate
