#include "core/admin/user_lookup.h"

#include "core/store/key_lookup.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t usersPerLookUp = 1000;

std::map<std::string, EndUsers> servicesOf(const std::vector<ClientKey>& keys) {
    std::map<std::string, EndUsers> services;
    for (const ClientKey& key : keys) {
        if (key.isService) {
            services[key.user] = key.sharesUsers ? EndUsers::Shared : EndUsers::Own;
        }
    }
    return services;
}

std::vector<std::string> ownersAmong(const std::map<std::string, EndUsers>& services) {
    std::vector<std::string> names;
    for (const auto& [name, endUsers] : services) {
        if (endUsers == EndUsers::Own) {
            names.push_back(name);
        }
    }
    return names;
}

} // namespace

Task<std::vector<std::string>> servicesWithOwnUsers(Workspace& workspace) {
    co_return ownersAmong(servicesOf(co_await listKeys(workspace)));
}

Task<std::vector<Subject>> thoseWhoCalled(Workspace& workspace, std::vector<Subject> users) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::vector<Subject> found;
    for (const auto page : users | std::views::chunk(usersPerLookUp)) {
        Command command("HMGET", workspace.key("subjects"));
        for (const Subject& user : page) {
            command.words.push_back(rules->lineage.keyOf(user));
        }
        const Reply records = co_await workspace.redis().call(std::move(command));
        for (const auto& [user, record] : std::views::zip(page, records.items)) {
            if (!record.isNil()) {
                found.push_back(user);
            }
        }
    }
    co_return found;
}

Task<Subject> findUser(Workspace& workspace, std::string name, std::string service) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Policy& policy = *rules->policy;
    const Subject own{Subject::Kind::User, name};
    checkSubject(policy, own);
    if (service.empty() &&
        (lists(policy, own) || !(co_await thoseWhoCalled(workspace, std::vector(1, own))).empty())) {
        co_return own;
    }
    const std::vector<ClientKey> keys = co_await listKeys(workspace);
    const std::map<std::string, EndUsers> services = servicesOf(keys);
    if (const auto named = services.find(service); named != services.end()) {
        co_return name == service ? own : callerThrough(policy, service, named->second, name, {}).subject();
    }
    if (!service.empty()) {
        throw BadInput("'{}' has no service key; 'headgatectl keys list' shows the services.", service);
    }
    if (std::ranges::contains(keys, name, &ClientKey::user)) {
        co_return own;
    }
    std::vector<Subject> customers;
    for (std::string& each : ownersAmong(services)) {
        customers.push_back({Subject::Kind::User, name, std::move(each)});
    }
    customers = co_await thoseWhoCalled(workspace, std::move(customers));
    if (customers.size() > 1) {
        throw BadInput(
            "Several services have a user {}: {}. Say which with --service.", name,
            joined(customers | std::views::transform(&Subject::service) | std::ranges::to<std::vector>()));
    }
    co_return customers.empty() ? own : customers.front();
}

} // namespace headgate
