#include "core/spend/spend_report.h"

#include <algorithm>
#include <ranges>

namespace headgate {

bool arePaired(Dimension one, Dimension other) {
    const auto excludes = [](Dimension caller, Dimension group) {
        return (caller == Dimension::User || caller == Dimension::Key) &&
               (group == Dimension::Tag || group == Dimension::Relay);
    };
    return !excludes(one, other) && !excludes(other, one);
}

SpendQuery narrowed(SpendQuery query, const SpendFilters& filters) {
    using enum Dimension;
    for (const auto& [dimension, name] : filters) {
        query.filters[dimension] = name;
    }
    std::vector<Dimension> candidates = query.by;
    candidates.append_range(std::array{User, Model, Key, Tag, Relay});
    std::vector<Dimension> by;
    for (const Dimension candidate : candidates) {
        const auto suits = [=](Dimension other) { return other != candidate && arePaired(other, candidate); };
        if (by.size() < query.by.size() && std::ranges::all_of(by, suits) &&
            std::ranges::all_of(query.filters | std::views::keys, suits) &&
            (!query.filters.contains(User) || (candidate != Team && candidate != Plan))) {
            by.push_back(candidate);
        }
    }
    query.by = by.empty() ? std::vector{Model} : by;
    return query;
}

std::optional<Subject> subjectNamed(Dimension dimension, const std::string& name) {
    if (name.empty()) {
        return std::nullopt;
    }
    switch (dimension) {
    case Dimension::User:
        return Subject::ofUser(name);
    case Dimension::Model:
        return Subject{Subject::Kind::Model, name};
    case Dimension::Team:
        return Subject{Subject::Kind::Team, name};
    case Dimension::Plan:
        return Subject{Subject::Kind::Plan, name};
    case Dimension::Key:
        return Subject{Subject::Kind::Key, name};
    default:
        return std::nullopt;
    }
}

std::string labelOf(Dimension dimension, const std::string& name) {
    if (name.empty()) {
        return "no " + dimensionWords[dimension];
    }
    return dimension == Dimension::User ? Subject::ofUser(name).shownName() : name;
}

} // namespace headgate
