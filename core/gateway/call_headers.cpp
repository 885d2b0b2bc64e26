#include "core/gateway/call_headers.h"

#include "core/base/decimal.h"
#include "core/relay/end_user.h"

#include <QByteArray>
#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t longestCallTag = 100;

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
std::string percentDecoded(std::string_view value) {
    return QByteArray::fromPercentEncoding(QByteArrayView(value).toByteArray()).toStdString();
}

std::string parseName(std::string_view value) {
    std::string name = percentDecoded(value);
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

std::string parseTag(std::string_view value) {
    std::string tag = percentDecoded(value);
    checkName(tag, "A tag", longestCallTag);
    return tag;
}

/// Empty if the service names nobody.
std::string endUserIn(const Policy& policy, const ClientKey& key, const Headers& headers,
                      const NamedUser& inBody) {
    std::optional<std::string> user = parseHeader(headers, "x-headgate-user", parseName);
    if (!user && !policy.endUserHeader.empty()) {
        user = parseHeader(headers, boost::to_lower_copy(policy.endUserHeader), parseName);
    }
    if (user) {
        return std::move(*user);
    }
    std::string name = inBody.user;
    // Services with shared users were there before this field was read. It would put their callers on the
    // default plan.
    if (name.empty() && !key.sharesUsers) {
        name = inBody.safetyIdentifier;
    }
    if (name.empty() && !inBody.metadataUserId.empty()) {
        name = userInMetadata(inBody.metadataUserId);
    }
    if (!name.empty()) {
        checkName(name, "An end user's name");
    }
    return name;
}

/// A service cannot change the name that it sends at the instant of a rename, so the former name works too.
std::string planCalled(const Policy& policy, const std::string& name) {
    if (policy.plans.find(name) != nullptr) {
        return name;
    }
    for (const auto& [current, plan] : policy.plans) {
        if (std::ranges::contains(plan.formerly, name)) {
            return current;
        }
    }
    throw BadInput("The policy has no plan '{}'; {}", name, suggestion(name, policy.plans.names()));
}

Caller serviceKeyCaller(const Policy& policy, const ClientKey& key, const Headers& headers,
                        const NamedUser& inBody) {
    if (parseHeader(headers, "x-headgate-service", parseName).value_or(key.user) != key.user) {
        throw BadInput("This key can call only for the users of {}; leave out X-Headgate-Service.", key.user);
    }
    const std::string user = endUserIn(policy, key, headers, inBody);
    const std::optional<std::string> plan = parseHeader(headers, "x-headgate-plan", parseName)
                                                .transform(std::bind_front(planCalled, std::cref(policy)));
    if (user.empty() || user == key.user) {
        return serviceCaller(policy, key.user);
    }
    return callerThrough(policy, key.user, key.sharesUsers ? EndUsers::Shared : EndUsers::Own, user, plan);
}

} // namespace

CallOptions CallOptions::of(const Headers& headers) {
    return {parseHeader(headers, "x-priority", parsePriority).value_or(Priority::Normal),
            parseHeader(headers, "x-headgate-max-wait", parseSeconds),
            parseHeader(headers, "x-headgate-max-cost", Money::parse)};
}

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const NamedUser& inBody) {
    const LiveKey& key = *credential.key;
    if (credential.isConsole) {
        return callerAs(policy, {Subject::Kind::User,
                                 parseHeader(headers, "x-headgate-user", parseName).value_or(key.user),
                                 parseHeader(headers, "x-headgate-service", parseName).value_or("")});
    }
    Caller caller =
        key.isService ? serviceKeyCaller(policy, key, headers, inBody) : callerFor(policy, key.user);
    caller.key = key.identity;
    caller.keyLimits = key.parsedLimits;
    return caller;
}

std::string tagIn(const Headers& headers) {
    return parseHeader(headers, "x-headgate-tag", parseTag).value_or("");
}

} // namespace headgate
