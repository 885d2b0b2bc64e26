#include "core/doctor/doctor.h"

#include "core/admin/operations.h"
#include "core/doctor/price_checks.h"
#include "core/doctor/redis_checks.h"

#include <ranges>
#include <set>

namespace headgate {
namespace {

using Level = Finding::Level;
using Findings = std::vector<Finding>;

constexpr std::size_t callsCompared = 1000;
constexpr Duration relayPatience = 3s;
constexpr Duration lossMattersFor = 31 * 24h; // As long as the longest calendar budget.

Finding policyFinding(const Rules& rules) {
    const Policy& policy = *rules.policy;
    const auto isBudget = [](const Limit& limit) {
        return limit.unit() == Unit::Usd && limit.mode == Mode::Enforce && limit.model.empty();
    };
    if (std::ranges::none_of(policy.limits, isBudget)) {
        return {Level::Warning, "policy",
                fmt::format("Version {} has no budget for everyone, so nothing bounds the whole bill.",
                            rules.version),
                "Add one, such as 'limits: [{usd: 100, per: day}]'."};
    }
    return {Level::Ok, "policy",
            fmt::format("Version {} is valid, and has a budget for everyone.", rules.version)};
}

Finding lossFinding(const Inspection& live) {
    if (!live.loss || live.now - live.loss->at > lossMattersFor) {
        return {Level::Ok, "records", "No loss has been noticed."};
    }
    return {live.now - live.loss->at < 24h ? Level::Problem : Level::Warning, "records",
            fmt::format("{}, at {}.", live.loss->what, instantText(live.loss->at)),
            "Running gateways sent their last minute's bookings again. Compare 'headgatectl usage' with the "
            "relay's "
            "own figures, and restore a backup if spend is missing."};
}

Finding recordsFinding(const std::vector<Subject>& damaged) {
    constexpr std::size_t mostNamed = 10;
    if (damaged.empty()) {
        return {Level::Ok, "subjects", "Every subject's record can be read."};
    }
    const auto names = damaged | std::views::take(mostNamed) | std::views::transform(&Subject::text);
    return {Level::Problem, "subjects",
            fmt::format("{} damaged, and those calls fail: {}.",
                        damaged.size() == 1 ? "A record is" : fmt::format("{} records are", damaged.size()),
                        joined(std::vector(std::from_range, names))),
            "Run 'headgatectl reset' for each, which starts it afresh."};
}

void examineGateways(const Inspection& live, Findings& findings) {
    std::set<std::string> versions;
    std::map<std::string, std::vector<std::string>> hostsWithoutRelay;
    std::set<std::string> relays;
    for (const auto& [name, model] : live.rules->policy->models) {
        relays.insert(model.relay);
    }
    for (const GatewayReading& gateway : live.gateways) {
        versions.insert(gateway.report.version);
        for (const std::string& relay : relays) {
            if (!std::ranges::contains(gateway.report.relays, relay)) {
                hostsWithoutRelay[relay].push_back(gateway.report.host);
            }
        }
    }
    const std::string text = fmt::format("Running: {}, of version {}.", live.gateways.size(),
                                         joined(std::vector(versions.begin(), versions.end()), " and "));
    if (live.gateways.empty()) {
        findings.push_back(
            {Level::Warning, "gateways", "None is running.", "Start one with 'headgatectl serve'."});
    } else if (versions.size() > 1) {
        findings.push_back({Level::Warning, "gateways", text, "Bring them to one version."});
    } else {
        findings.push_back({Level::Ok, "gateways", text});
    }
    for (const auto& [relay, hosts] : hostsWithoutRelay) {
        findings.push_back(
            {Level::Problem, "relays",
             fmt::format("Models need the relay '{}', which a gateway on {} lacks.", relay, joined(hosts)),
             fmt::format("Start it with --relay {}=URL.", relay)});
    }
}

void examineModels(const Inspection& live, Findings& findings) {
    for (const SubjectReading& model : live.subjects) {
        if (model.adaptation.quotaSpentAt) {
            findings.push_back(
                {Level::Problem, "relays",
                 fmt::format("The relay of {} says that its quota is spent.", model.subject.name),
                 "Top up that account."});
        } else if (std::ranges::any_of(model.buckets, &BucketReading::isAdaptive)) {
            findings.push_back(
                {Level::Warning, "relays",
                 fmt::format("Calls to {} are being slowed for its relay.", model.subject.name),
                 "Ask for a higher limit there, or add another model to its tiers."});
        }
    }
}

Task<> examineWorkspace(Workspace& workspace, Findings& findings) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Inspection live = co_await inspect(workspace, sharedSubjects(*rules->policy));
    findings.push_back(policyFinding(*rules));
    std::ranges::move(comparePrices(*rules->policy, QDate::currentDate()), std::back_inserter(findings));
    const std::vector<CallRecord> calls = co_await recentCalls(workspace, callsCompared);
    std::ranges::move(compareStatedCosts(*rules->policy, calls), std::back_inserter(findings));
    findings.push_back(lossFinding(live));
    findings.push_back(recordsFinding(co_await findDamagedSubjects(workspace)));
    const std::vector<UnconfirmedCall> unconfirmed = co_await listUnconfirmed(workspace);
    if (!unconfirmed.empty()) {
        findings.push_back(
            {Level::Warning, "records",
             fmt::format("Calls that are booked at their likely cost, for want of an answer: {}.",
                         unconfirmed.size()),
             "See 'headgatectl holds list', and release those that the relay did not bill."});
    }
    examineGateways(live, findings);
    examineModels(live, findings);
}

Task<Finding> examineRelay(std::string name, ApiTarget target) {
    Upstream relay(std::move(target));
    Finding finding{
        Level::Ok, "relays",
        fmt::format("'{}' at {} takes connections. Its key was not tried.", name, relay.url().authority())};
    try {
        co_await relay.connect(relayPatience);
    } catch (const NetError& error) {
        finding = {
            Level::Problem, "relays",
            fmt::format("'{}' at {} cannot be reached ({}).", name, relay.url().authority(), error.what()),
            "Check its address, and HTTPS_PROXY."};
    }
    co_return finding;
}

} // namespace

Task<Findings> examine(Workspace& workspace, std::map<std::string, ApiTarget> relays) {
    Findings findings;
    const char* topic = "server";
    try {
        co_await examineRedis(workspace, findings);
        topic = "workspace";
        co_await examineWorkspace(workspace, findings);
    } catch (const Error& error) {
        findings.push_back({Level::Problem, topic, error.what()});
    }
    for (const auto& [name, target] : relays) {
        const Finding finding = co_await examineRelay(name, target);
        findings.push_back(finding);
    }
    co_return findings;
}

} // namespace headgate
