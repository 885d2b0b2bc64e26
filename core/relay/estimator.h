#pragma once

#include "core/policy/input_basis.h"
#include "core/policy/model_facts.h"
#include "core/relay/conversations.h"
#include "core/relay/recent_counts.h"
#include "core/relay/reply_report.h"

#include <mutex>

namespace headgate {

/// A model as one relay serves it.
struct Target {
    std::string name; ///< In the policy.
    const Model* model = nullptr;
    std::string upstreamName;
};

/// A response or an item that a relay has kept for a caller.
struct StoredInput {
    std::string model;
    std::string relay;
    SeenInput seen;
};

/// What has been found out about a call's input, beyond its body.
struct KnownInput {
    std::string caller;
    std::map<std::size_t, std::int64_t> pages; ///< By position among the demand's PDFs.
    std::map<std::string, StoredInput> stored; ///< By ID.
    std::map<std::string, TokenCount> counted; ///< By model, as its relay counted it.
};

struct InputEstimate {
    InputBasis basis = InputBasis::Bytes;
    TokenCount atMost = 0;    ///< Of the call's own input.
    TokenCount allowance = 0; ///< On top, for what the relay adds: its tools' findings, a hidden prompt.
    TokenCount likely = 0;
    /// The likely input as nothing learnt from others' calls has raised it. Only this can make a call too
    /// large.
    TokenCount atLeast = 0;
    double cachedShare = 0;
    std::size_t pdfsSeen = 0; ///< So many are part of a conversation whose count is known.

    Usage likelyUsage(TokenCount output) const {
        return {likely, output, static_cast<TokenCount>(cachedShare * static_cast<double>(likely))};
    }
};

/// How a model behaves, by the policy, the catalogue and its recent calls.
struct ModelHabits {
    std::optional<CapField> capField;
    bool reasons = false;
    TokenCount usualOutput = 400; ///< For each choice.
    double tokensPerSecond = 50;
    std::optional<TokenCount> largestCap; ///< The model's relay has rejected a higher one.
    Variants unaskedVariants;             ///< Those that its relay serves without being asked.
};

/// Bounds and guesses what calls will use, and learns from what they did. All threads of a gateway share one.
class Estimator {
public:
    InputEstimate input(const Target& target, const Demand& demand, const KnownInput& known = {}) const;
    ModelHabits habits(const Target& target) const;

    /// From a call whose usage was reported. `took` is zero if that is not known.
    void learn(const Target& target, const Demand& demand, const KnownInput& known,
               const InputEstimate& estimate, const ReplyReport& report, Duration took);
    void learnCapField(const Target& target, CapField field);
    void learnLargestCap(const Target& target, TokenCount cap);

private:
    struct Learnt {
        ModelHabits habits;
        ModelFacts facts; ///< Cached, because a look-up in the catalogue runs a regular expression.
        std::string factsAreOf;
        double tokensPerGuessed = 1;
        double output = 400;
        RecentCounts unsizedInputs;
        RecentCounts hiddenPrompts;
        TokenCount hiddenPrompt = 0;
        std::map<std::string, RecentCounts> toolFindings; ///< For each use.
    };

    static void learnAllowances(Learnt& learnt, const Demand& demand, const InputEstimate& estimate,
                                const ReplyReport& report);

    mutable std::mutex mutex_;
    mutable std::unordered_map<std::uint64_t, Learnt> learnt_; ///< By a hash of the target.
    Conversations conversations_;
};

/// Whether a call's reported input is also that of a later call which goes on from it.
bool countLasts(const Demand& demand, const ReplyReport& report);

} // namespace headgate
