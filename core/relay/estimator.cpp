#include "core/relay/estimator.h"

#include <bit>
#include <cmath>

namespace headgate {
namespace {

constexpr TokenCount framing = 64;
constexpr TokenCount framingWithTools = 1024;
constexpr TokenCount usualWindow = 200'000;
constexpr TokenCount usualImageCeiling = 5000;
constexpr TokenCount likelyImage = 800;
constexpr TokenCount pageTextAtMost = 3000; // A page is billed as its text and as a picture.
constexpr TokenCount likelyPage = 2000;
constexpr TokenCount likelyUnsized = 2000;
constexpr TokenCount firstAllowancePerUse = 20'000;
constexpr TokenCount largestAllowance = 200'000;
constexpr std::size_t allowancePercentile = 99;
constexpr std::size_t mostToolsLearnt = 64;

constexpr double weightOfLatest = 0.2;
constexpr double widestCorrection = 4;
constexpr TokenCount leastTelling = 100; // The bill for less is mostly the relay's framing.
constexpr Duration leastTimed = 1s;

std::uint64_t hashWith(std::uint64_t seed, std::string_view text) {
    return (std::rotl(seed, 21) * 3) ^ std::hash<std::string_view>()(text);
}

/// A model that an edit has pointed elsewhere is learnt afresh.
std::uint64_t keyOf(const Target& target) {
    return hashWith(hashWith(hashWith(0, target.name), target.model->relay), target.model->upstreamName);
}

/// Adds up the parts of one call's input.
struct InputSum {
    InputEstimate estimate;
    TokenCount guessedText = 0;
    bool hasUnsized = false;

    void add(TokenCount atMost, TokenCount likely, InputBasis basis) {
        estimate.atMost += atMost;
        estimate.likely += likely;
        estimate.basis = std::max(estimate.basis, basis);
    }

    void addSeen(const SeenInput& seen, InputBasis basis) {
        add(seen.tokens, seen.tokens, basis);
        estimate.cachedShare = std::max(estimate.cachedShare, seen.cachedShare);
    }

    /// What the demand has beyond `seen`.
    void addRest(const Target& target, const Demand& demand, const KnownInput& known, const InputSize& seen) {
        const InputSize& all = demand.input;
        const TextSize text = all.text.since(seen.text);
        guessedText = text.likely();
        add(text.atMost() + all.doubtfulTokens, guessedText, InputBasis::Bytes);
        add(all.tokens, all.tokens, all.tokens > 0 ? InputBasis::Given : InputBasis::Bytes);
        hasUnsized = all.unsized > seen.unsized;
        estimate.pdfsSeen = seen.pdfs;

        if (all.images > seen.images || all.pdfs > seen.pdfs) {
            const TokenCount image = target.model->attachmentTokens.value_or(
                factsAbout(target.upstreamName).imageTokens.value_or(usualImageCeiling));
            const std::int64_t images = all.images - seen.images;
            add(images * image, images * std::min(image, likelyImage), InputBasis::Bytes);
            for (std::size_t index = seen.pdfs; index < all.pdfs; ++index) {
                const auto pages = known.pages.find(index);
                hasUnsized = hasUnsized || pages == known.pages.end();
                if (pages != known.pages.end()) {
                    add(pages->second * (pageTextAtMost + image), pages->second * likelyPage,
                        InputBasis::Pages);
                }
            }
        }
        for (std::size_t index = seen.storedIds; index < all.storedIds; ++index) {
            const auto stored = known.stored.find(demand.storedIds[index]);
            if (stored != known.stored.end() && stored->second.model == target.name &&
                stored->second.relay == target.model->relay) {
                addSeen(stored->second.seen, InputBasis::Stored);
            } else {
                hasUnsized = true;
            }
        }
    }
};

/// Some proxies count only a request's text, and leave its documents out.
TokenCount leastBelievable(const Demand& demand, const KnownInput& known) {
    constexpr TokenCount leastPage = 100;
    std::int64_t pages = std::ssize(demand.pdfs) - std::ssize(known.pages);
    for (const auto& entry : known.pages) {
        pages += entry.second;
    }
    return demand.input.text.atLeast() + pages * leastPage;
}

/// A relay's count is itself an estimate, which may be a little off.
TokenCount withMargin(TokenCount counted) {
    return counted + counted / 50 + framing;
}

} // namespace

bool countLasts(const Demand& demand, const ReplyReport& report) {
    // A count far below what the text must have shows that the relay has dropped some in silence.
    return demand.isCountLasting && !report.wasShortened && report.usage &&
           report.usage->input >= std::max<TokenCount>(demand.input.text.atLeast(), 1);
}

InputEstimate Estimator::input(const Target& target, const Demand& demand, const KnownInput& known) const {
    const std::uint64_t key = keyOf(target);
    const std::scoped_lock lock(mutex_);
    const Learnt& learnt = learnt_[key];
    InputSum sum;
    sum.addRest(target, demand, known, {});
    if (const auto match = conversations_.find(hashWith(key, known.caller), demand)) {
        InputSum continued;
        continued.addSeen(match->seen, InputBasis::Conversation);
        continued.addRest(target, demand, known, match->prefix->size);
        if (sum.hasUnsized || continued.estimate.atMost <= sum.estimate.atMost) {
            sum = continued;
        }
    }

    InputEstimate& estimate = sum.estimate;
    const TokenCount unlearnt = estimate.likely;
    estimate.likely += std::llround(static_cast<double>(sum.guessedText) * (learnt.tokensPerGuessed - 1));
    if (demand.isFramed) {
        estimate.atMost += demand.hasTools ? framingWithTools : framing;
    }
    if (sum.hasUnsized) {
        estimate.basis = InputBasis::Window;
        estimate.atMost = target.model->maxInput.value_or(estimate.atMost + usualWindow);
        estimate.likely = learnt.unsizedInputs.empty()
                              ? estimate.likely + likelyUnsized
                              : std::max(estimate.likely, learnt.unsizedInputs.percentile(50));
    }
    if (const auto counted = known.counted.find(target.name);
        counted != known.counted.end() && counted->second >= leastBelievable(demand, known) &&
        (sum.hasUnsized || withMargin(counted->second) < estimate.atMost)) {
        estimate.basis = InputBasis::Counted;
        estimate.atMost = withMargin(counted->second);
        estimate.likely = counted->second;
    }
    estimate.likely = std::min(estimate.likely, mostTokensPerCall);
    estimate.atLeast = std::min(estimate.likely, unlearnt);
    estimate.atMost =
        std::min({estimate.atMost, target.model->maxInput.value_or(mostTokensPerCall) * demand.inputs,
                  mostTokensPerCall});

    estimate.allowance = demand.isFramed ? learnt.hiddenPrompt : 0;
    for (const HostedTool& tool : demand.hostedTools) {
        const auto findings = learnt.toolFindings.find(tool.name);
        const TokenCount perUse = findings == learnt.toolFindings.end()
                                      ? firstAllowancePerUse
                                      : findings->second.percentile(allowancePercentile);
        estimate.allowance += std::min(perUse * tool.uses, largestAllowance);
    }
    return estimate;
}

ModelHabits Estimator::habits(const Target& target) const {
    const std::scoped_lock lock(mutex_);
    Learnt& learnt = learnt_[keyOf(target)];
    if (learnt.factsAreOf != target.upstreamName) {
        learnt.facts = factsAbout(target.upstreamName);
        learnt.factsAreOf = target.upstreamName;
    }
    const ModelFacts& facts = learnt.facts;
    ModelHabits habits = learnt.habits;
    // A name that was learnt comes first, because it is learnt only when the relay has rejected the other.
    if (!habits.capField) {
        habits.capField = target.model->capField ? target.model->capField : facts.capField;
    }
    habits.reasons = habits.reasons || facts.reasons;
    return habits;
}

void Estimator::learnAllowances(Learnt& learnt, const Demand& demand, const InputEstimate& estimate,
                                const ReplyReport& report) {
    const TokenCount reported = report.usage->input;
    const TokenCount added = reported > estimate.atMost
                                 ? std::max(reported - estimate.atLeast - framing, reported - estimate.atMost)
                                 : 0;
    if (demand.hostedTools.empty()) {
        if (demand.input.isOnlyText() && demand.isFramed && demand.otherModels.empty()) {
            learnt.hiddenPrompts.add(added);
            if (added > 0 || learnt.hiddenPrompt > 0) {
                learnt.hiddenPrompt =
                    std::min(learnt.hiddenPrompts.percentile(allowancePercentile), largestAllowance);
            }
        }
        return;
    }
    // Which tool found what is not told, so each that may have run is taken to have found it all.
    for (const HostedTool& tool : demand.hostedTools) {
        const auto uses = report.toolUses.find(tool.name);
        const bool mayHaveRun = uses != report.toolUses.end() || report.toolUses.empty();
        const bool hasRoom =
            learnt.toolFindings.size() < mostToolsLearnt || learnt.toolFindings.contains(tool.name);
        if (added > 0 && mayHaveRun && hasRoom) {
            RecentCounts& findings = learnt.toolFindings[tool.name];
            if (findings.empty()) { // Stands until a hundred calls have shown less.
                findings.add(firstAllowancePerUse);
            }
            const std::int64_t ran =
                uses == report.toolUses.end() ? tool.uses : std::min(uses->second, tool.uses);
            findings.add(added / std::max<std::int64_t>(ran, 1) + 1);
        }
    }
}

void Estimator::learn(const Target& target, const Demand& demand, const KnownInput& known,
                      const InputEstimate& estimate, const ReplyReport& report, Duration took) {
    const Usage& usage = *report.usage;
    const std::uint64_t key = keyOf(target);
    const std::scoped_lock lock(mutex_);
    Learnt& learnt = learnt_[key];
    // Each round of the relay's own tools counts the conversation again.
    const bool hadRounds = !report.toolUses.empty() || report.iterations.size() > 1 ||
                           (!demand.hostedTools.empty() && usage.input > estimate.atMost);
    if (countLasts(demand, report) && !hadRounds) {
        const double cachedShare = static_cast<double>(usage.cached) / static_cast<double>(usage.input);
        conversations_.add(hashWith(key, known.caller), demand, {usage.input, cachedShare});
    }
    learnAllowances(learnt, demand, estimate, report);
    if (demand.input.storedIds > 0 || demand.input.unsized > 0) {
        learnt.unsizedInputs.add(usage.input);
    }
    const TokenCount guessed = demand.input.text.likely();
    if (demand.input.isOnlyText() && demand.hostedTools.empty() && guessed >= leastTelling) {
        const double ratio = std::clamp(static_cast<double>(usage.input) / static_cast<double>(guessed),
                                        1 / widestCorrection, widestCorrection);
        learnt.tokensPerGuessed = std::lerp(learnt.tokensPerGuessed, ratio, weightOfLatest);
    }

    ModelHabits& habits = learnt.habits;
    habits.unaskedVariants = report.variants;
    std::erase_if(habits.unaskedVariants, [&](const std::string& variant) {
        return std::ranges::contains(demand.surcharges.variants, variant);
    });
    habits.reasons = habits.reasons || (usage.reasoning > 0 && !demand.asksForReasoning);
    if (demand.hasOutput) {
        const double output = static_cast<double>(usage.output) / static_cast<double>(demand.choices);
        learnt.output = std::lerp(learnt.output, output, weightOfLatest);
        habits.usualOutput = std::llround(learnt.output);
        if (took >= leastTimed) {
            habits.tokensPerSecond =
                std::lerp(habits.tokensPerSecond, output / toSeconds(took), weightOfLatest);
        }
    }
}

void Estimator::learnCapField(const Target& target, CapField field) {
    const std::scoped_lock lock(mutex_);
    learnt_[keyOf(target)].habits.capField = field;
}

void Estimator::learnLargestCap(const Target& target, TokenCount cap) {
    const std::scoped_lock lock(mutex_);
    learnt_[keyOf(target)].habits.largestCap = cap;
}

} // namespace headgate
