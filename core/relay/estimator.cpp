#include "core/relay/estimator.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr double weightOfLatest = 0.2;
constexpr double widestCorrection = 4;
constexpr TokenCount leastTelling = 100; // The bill for less is mostly the relay's framing.

} // namespace

Estimator::Habits Estimator::habitsOf(const std::string& name) const {
    const auto found = habits_.find(name);
    return found == habits_.end() ? Habits() : found->second;
}

TokenCount Estimator::input(const std::string& name, const Model& model, const Demand& demand) const {
    const auto guessed = static_cast<double>(demand.text.likely());
    return demand.inputLikely(model) + std::llround(guessed * (habitsOf(name).tokensPerGuessed - 1));
}

TokenCount Estimator::output(const std::string& name) const {
    return std::llround(habitsOf(name).output);
}

void Estimator::learn(const std::string& name, const Demand& demand, const Usage& reported) {
    Habits& habits = habits_[name];
    if (const TokenCount guessed = demand.text.likely(); demand.isPlainText() && guessed >= leastTelling) {
        const double ratio = std::clamp(static_cast<double>(reported.input) / static_cast<double>(guessed),
                                        1 / widestCorrection, widestCorrection);
        habits.tokensPerGuessed = std::lerp(habits.tokensPerGuessed, ratio, weightOfLatest);
    }
    if (demand.hasOutput) {
        habits.output = std::lerp(habits.output,
                                  static_cast<double>(reported.output) / static_cast<double>(demand.choices),
                                  weightOfLatest);
    }
}

} // namespace headgate
