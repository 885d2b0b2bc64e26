#include "core/policy/route.h"

#include "core/base/decimal.h"

#include <re2/re2.h>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::int64_t mostBytesPerPattern = 1 << 20;
// Of a longer prompt, a pattern sees half of this from each end, which is where instructions stand.
constexpr std::size_t mostBytesSearched = std::size_t{64} << 10U;
constexpr std::string_view codeFence = "```";

bool hasFeature(const CallTraits& call, Feature feature) {
    switch (feature) {
    case Feature::Tools:
        return call.hasTools;
    case Feature::Images:
        return call.hasImages;
    case Feature::Code:
        return call.prompt.contains(codeFence);
    }
    return false;
}

template <typename Item, typename Test>
bool unsetOrAny(const std::vector<Item>& items, Test test) {
    return items.empty() || std::ranges::any_of(items, test);
}

} // namespace

std::string abridgedPrompt(std::string_view prompt) {
    constexpr std::size_t end = mostBytesSearched / 2 + 1; // A pattern looks a byte further, for \b.
    if (prompt.size() <= 2 * end) {
        return std::string(prompt);
    }
    const bool hasCode = prompt.contains(codeFence);
    return fmt::format("{} {} {}", prompt.substr(0, end), hasCode ? codeFence : "",
                       prompt.substr(prompt.size() - end));
}

Pattern::Pattern(const std::string& source) {
    RE2::Options options(RE2::Quiet);
    options.set_case_sensitive(false);
    options.set_max_mem(mostBytesPerPattern);
    compiled_ = std::make_shared<const RE2>(source, options);
    if (!compiled_->ok()) {
        throw BadInput("The pattern is not a valid RE2 expression: {}.", compiled_->error());
    }
}

const std::string& Pattern::source() const {
    return compiled_->pattern();
}

bool Pattern::foundIn(std::string_view text) const {
    const auto isIn = [&](std::size_t from, std::size_t to) {
        return compiled_->Match(text, from, to, RE2::UNANCHORED, nullptr, 0);
    };
    constexpr std::size_t half = mostBytesSearched / 2;
    return text.size() <= mostBytesSearched ? isIn(0, text.size())
                                            : isIn(0, half) || isIn(text.size() - half, text.size());
}

bool Route::accepts(const CallTraits& call) const {
    return unsetOrAny(priorities, [&](Priority priority) { return priority == call.priority; }) &&
           unsetOrAny(plans, [&](const std::string& plan) { return plan == call.plan; }) &&
           unsetOrAny(has, [&](Feature feature) { return hasFeature(call, feature); }) &&
           (!inputTokensOver || call.inputTokens > *inputTokensOver) &&
           (!budgetUsedOver || call.budgetUsed > *budgetUsedOver) &&
           (!matches || matches->foundIn(call.prompt));
}

std::string Route::conditionText() const {
    std::vector<std::string> parts;
    if (!priorities.empty()) {
        parts.push_back("priority is " + joined(priorityWords.of(priorities), " or "));
    }
    if (!plans.empty()) {
        parts.push_back("the plan is " + joined(plans, " or "));
    }
    if (!has.empty()) {
        parts.push_back("the call has " + joined(featureWords.of(has), " or "));
    }
    if (matches) {
        parts.push_back(fmt::format("the prompt matches \"{}\"", matches->source()));
    }
    if (inputTokensOver) {
        parts.push_back(
            fmt::format("input is over {} tokens", groupThousands(std::to_string(*inputTokensOver))));
    }
    if (budgetUsedOver) {
        parts.push_back(fmt::format("a budget is over {:g}% used", *budgetUsedOver * 100));
    }
    return parts.empty() ? "any call" : joined(parts, " and ");
}

} // namespace headgate
