#include "core/ledger/call_query.h"

#include <algorithm>

namespace headgate {
namespace {

bool hasPartInAnyCase(std::string_view whole, std::string_view part) {
    const auto lower = [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    return std::ranges::contains_subrange(whole, part, {}, lower, lower);
}

std::strong_ordering compareCalls(const CallRecord& one, const CallRecord& other, CallOrder::By by) {
    using enum CallOrder::By;
    switch (by) {
    case User:
        return std::tie(one.user, one.story.service) <=> std::tie(other.user, other.story.service);
    case Model:
        return one.model <=> other.model;
    case Outcome:
        return std::tie(one.outcome, one.story.status) <=> std::tie(other.outcome, other.story.status);
    case Team:
        return one.team <=> other.team;
    case Key:
        return one.key <=> other.key;
    case Tag:
        return one.tag <=> other.tag;
    case Relay:
        return one.relay <=> other.relay;
    case Wait:
        return one.story.waited <=> other.story.waited;
    case Latency:
        return latencyOf(one) <=> latencyOf(other);
    case Tokens:
        return one.usage.input + one.usage.output <=> other.usage.input + other.usage.output;
    case Cost:
        return one.cost <=> other.cost;
    case Id:
        return one.id <=> other.id;
    case Time:
        break;
    }
    return one.number <=> other.number;
}

} // namespace

Duration latencyOf(const CallRecord& call) {
    return std::max(call.story.total, call.story.waited + call.story.took);
}

const std::string& nameIn(const CallRecord& call, Dimension dimension) {
    static const std::string none;
    const std::array<const std::string*, dimensionWords.all.size()> names{
        &call.user, &call.model, &call.team,  &call.plan,         &none,
        &call.key,  &call.tag,   &call.relay, &call.story.service};
    return *names.at(static_cast<std::size_t>(dimension));
}

bool CallOrder::operator()(const CallRecord& one, const CallRecord& other) const {
    const std::strong_ordering order = compareCalls(one, other, by);
    return std::is_eq(order) ? one.number > other.number : std::is_gt(order) == isDescending;
}

bool CallQuery::accepts(const CallRecord& call) const {
    const std::array<const std::string*, 6> names{&subject.name, &call.model, &call.plan,
                                                  &call.team,    &call.user,  &call.key};
    const std::array searched{&call.id,
                              &call.user,
                              &call.model,
                              &call.story.asked,
                              &call.key,
                              &call.story.limit,
                              &call.story.errorCode,
                              &call.story.service,
                              &call.tag,
                              &call.story.relayCallId};
    return *names.at(static_cast<std::size_t>(subject.kind)) == subject.name &&
           (subject.kind != Subject::Kind::User || call.subject() == subject) &&
           call.outcome == outcome.value_or(call.outcome) && (id.empty() || call.id == id) &&
           (!ended || (ended->first <= call.endedAt && call.endedAt <= ended->second)) &&
           std::ranges::all_of(
               filters, [&](const auto& filter) { return nameIn(call, filter.first) == filter.second; }) &&
           (text.empty() || std::ranges::any_of(searched, [this](const std::string* field) {
                return hasPartInAnyCase(*field, text);
            }));
}

} // namespace headgate
