#include "core/gateway/call_headers.h"

#include "core/base/decimal.h"

#include <QByteArray>

namespace headgate {
namespace {

/// Names the header in whatever `parser` objects to.
template <typename Parser>
auto parseHeader(const Headers& headers, std::string_view name, Parser parser)
    -> std::optional<decltype(parser(name))> {
    try {
        const std::string_view value = headers[name];
        return value.empty() ? std::nullopt : std::optional(parser(value));
    } catch (const BadInput& error) {
        throw BadInput("In the header {}: {}", name, error.what());
    }
}

// A header cannot carry every name as it is.
std::string parseName(std::string_view value) {
    std::string name = QByteArray::fromPercentEncoding(QByteArrayView(value).toByteArray()).toStdString();
    checkName(name);
    return name;
}

Priority parsePriority(std::string_view value) {
    return value == "1" || value == "2" || value == "3" ? static_cast<Priority>(value.front() - '1')
                                                        : priorityWords.parse(value);
}

Duration parseSeconds(std::string_view value) {
    return Duration(parseDecimal(value, 6));
}

} // namespace

CallOptions CallOptions::of(const Headers& headers) {
    return {parseHeader(headers, "x-priority", parsePriority).value_or(Priority::Normal),
            parseHeader(headers, "x-headgate-max-wait", parseSeconds),
            parseHeader(headers, "x-headgate-max-cost", Money::parse)};
}

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const std::string& userInBody) {
    const ClientKey& key = credential.key;
    if (credential.isConsole) {
        return callerFor(policy, parseHeader(headers, "x-headgate-user", parseName).value_or(key.user));
    }
    if (!key.isService) {
        return callerFor(policy, key.user);
    }
    const std::string user = parseHeader(headers, "x-headgate-user", parseName)
                                 .value_or(userInBody.empty() ? key.user : userInBody);
    checkName(user);
    const std::optional<std::string> plan = parseHeader(headers, "x-headgate-plan", parseName);
    if (plan && policy.plans.find(*plan) == nullptr) {
        throw BadInput("The policy has no plan '{}'; {}", *plan, suggestion(*plan, policy.plans.names()));
    }
    return user == key.user ? serviceCaller(policy, user) : callerThrough(policy, key.user, user, plan);
}

Caller callerThrough(const Policy& policy, const std::string& service, const std::string& user,
                     const std::optional<std::string>& givenPlan) {
    Caller caller = callerFor(policy, user, givenPlan);
    caller.service = service;
    if (caller.team.empty() && !service.empty()) {
        caller.team = serviceCaller(policy, service).team;
    }
    return caller;
}

} // namespace headgate
