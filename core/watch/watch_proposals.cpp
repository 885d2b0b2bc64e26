#include "core/watch/watch_proposals.h"

#include "core/watch/watch_values.h"

#include <boost/algorithm/string/split.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostProposals = 50;
constexpr std::size_t mostVariants = 6;
constexpr std::size_t mostParts = 12;

struct Member {
    const std::string* key;
    const WatchShape* shape;
    std::vector<std::string> parts;
};

/// Keys whose names agree with `pattern` up to the part at `position`.
struct Branch {
    std::vector<const Member*> members;
    std::string pattern;
    std::size_t position = 0;
};

char separatorOf(const std::string& key) {
    const std::size_t other = key.find_first_of("/|_.-");
    return key.contains(':') || other == std::string::npos ? ':' : key[other];
}

std::vector<std::string> partsOf(const std::string& key) {
    std::vector<std::string> parts;
    boost::split(parts, key, [separator = separatorOf(key)](char each) { return each == separator; });
    return parts;
}

bool isWindowNumber(const std::string& part) {
    static const RE2 digits(R"(\d[\dT-]{5,})");
    return RE2::FullMatch(part, digits);
}

/// Whether a pattern can hold the part as it is, and would still fit in the next window.
bool canStay(const std::string& part) {
    return shownName(part) == part && part.find_first_of("*{") == std::string::npos && !isWindowNumber(part);
}

std::string placeholderFor(const std::string& part, const std::string& pattern) {
    static const RE2 modelName("(?i)gpt|claude|gemini|deepseek|llama|mistral|qwen");
    const std::string label = RE2::PartialMatch(part, modelName) ? "{model}" : "{user}";
    return isWindowNumber(part) || pattern.contains(label) ? "*" : label;
}

/// From a word in the name, or else the usual window next above the longest TTL.
std::optional<Duration> likelyWindow(const std::string& pattern, Duration lifetime) {
    static const RE2 word("(?i)(?:^|[^a-z])(sec|min|hour|da)(?:ond|ute|ly|y|ily)?(?:$|[^a-z])");
    if (std::string unit; RE2::PartialMatch(pattern, word, &unit)) {
        const char initial = static_cast<char>(std::tolower(unit.front()));
        return parseDuration(std::string("1") + initial);
    }
    for (const Duration usual : std::initializer_list<Duration>{1min, 5min, 15min, 1h, 24h}) {
        if (lifetime > 0s && lifetime <= usual + 1s) {
            return usual;
        }
    }
    return std::nullopt;
}

ProposedGroup groupOf(const Branch& branch) {
    const Member& first = *branch.members.front();
    ProposedGroup group{{.rule = {.kind = first.shape->kind,
                                  .levelField = first.shape->levelField,
                                  .timeField = first.shape->timeField},
                         .keyCount = branch.members.size(),
                         .example = *first.key}};
    Duration lifetime{};
    for (const Member* member : branch.members) {
        group.keys.push_back(*member->key);
        lifetime = std::max(lifetime, member->shape->lifetime);
    }
    WatchRule& rule = group.proposal.rule;
    rule.setKeys(branch.pattern);
    // A bucket's TTL says nothing of how fast it refills.
    rule.window = likelyWindow(branch.pattern, rule.kind == WatchKind::TokenBucket ? 0s : lifetime);
    if (rule.kind == WatchKind::SlidingWindow) {
        rule.window = rule.window.value_or(1min);
    }
    group.proposal.isLikely = rule.kind == WatchKind::TokenBucket || namesALimiter(branch.pattern);
    return group;
}

/// A part with a few values that each recur, such as a plan, splits a branch. Any other that varies is a
/// name.
void extend(Branch branch, std::vector<Branch>& open) {
    std::map<std::string, std::vector<const Member*>> byPart;
    for (const Member* member : branch.members) {
        byPart[member->parts[branch.position]].push_back(member);
    }
    if (branch.position++ > 0) {
        branch.pattern += separatorOf(*branch.members.front()->key);
    }
    static const RE2 periodName(R"((?i)\d*(s|m|h|d|sec|second|min|minute|hour|day|month)|[rt]p[smhd])");
    const bool allStay = std::ranges::all_of(byPart, [](const auto& entry) { return canStay(entry.first); });
    const bool arePeriods = std::ranges::all_of(
        byPart, [](const auto& entry) { return RE2::FullMatch(entry.first, periodName); });
    const bool recur = byPart.size() <= mostVariants && branch.members.size() > mostVariants * byPart.size();
    if (allStay && (byPart.size() == 1 || arePeriods || recur)) {
        for (auto& [part, members] : byPart) {
            open.push_back({std::move(members), branch.pattern + part, branch.position});
        }
    } else {
        branch.pattern += byPart.contains("") ? "*" : placeholderFor(byPart.begin()->first, branch.pattern);
        open.push_back(std::move(branch));
    }
}

} // namespace

bool namesALimiter(const std::string& key) {
    static const RE2 words("(?i)limit|throttl|quota|bucket|(^|[^a-z])(rate|rl|rpm|tpm|rps)", RE2::Latin1);
    return RE2::PartialMatch(key, words);
}

std::string familyOf(const std::string& key) {
    const std::vector<std::string> parts = partsOf(key);
    std::string family;
    bool hasId = false;
    for (const std::string& part : parts) {
        const bool isId =
            part.find_first_of("0123456789@") != std::string::npos || (!hasId && &part == &parts.back());
        hasId = hasId || isId;
        family += isId ? "*" : part;
        family += ':';
    }
    return family;
}

std::vector<ProposedGroup> proposeRules(const WatchShapes& shapes) {
    std::vector<Member> members;
    for (const auto& [key, shape] : shapes) {
        members.push_back({&key, &shape, partsOf(key)});
    }
    std::map<std::tuple<std::string, char, std::size_t, WatchKind, std::string, std::string>, Branch> alike;
    for (const Member& member : members) {
        // A rule that began with a wildcard would take in every other program's keys.
        if (!member.parts.front().empty() && canStay(member.parts.front()) &&
            member.parts.size() <= mostParts) {
            alike[{member.parts.front(), separatorOf(*member.key), member.parts.size(), member.shape->kind,
                   member.shape->levelField, member.shape->timeField}]
                .members.push_back(&member);
        }
    }
    std::vector<Branch> open;
    std::vector<Branch> done;
    for (auto& entry : alike) {
        open.push_back(std::move(entry.second));
    }
    while (!open.empty()) {
        Branch branch = std::move(open.back());
        open.pop_back();
        if (branch.position == branch.members.front()->parts.size()) {
            done.push_back(std::move(branch));
        } else {
            extend(std::move(branch), open);
        }
    }
    std::ranges::stable_sort(done, std::greater(), [](const Branch& branch) {
        return std::pair(namesALimiter(branch.pattern), branch.members.size());
    });
    done.resize(std::min(done.size(), mostProposals));
    // A wildcard matches separators too, so a short pattern would take a longer one's keys.
    std::ranges::sort(done, [](const Branch& one, const Branch& other) {
        return std::tie(other.position, one.pattern) < std::tie(one.position, other.pattern);
    });
    return done | std::views::transform(groupOf) | std::ranges::to<std::vector>();
}

} // namespace headgate
