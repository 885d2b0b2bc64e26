#pragma once

#include "core/relay/demand.h"

#include <map>

namespace headgate {

/// Guesses what calls will use, and learns each model's tokenizer and length of reply from what they did.
class Estimator {
public:
    TokenCount input(const std::string& name, const Model& model, const Demand& demand) const;

    /// For each choice.
    TokenCount output(const std::string& name) const;

    void learn(const std::string& name, const Demand& demand, const Usage& reported);

private:
    struct Habits {
        double tokensPerGuessed = 1;
        double output = 400;
    };

    Habits habitsOf(const std::string& name) const;

    std::map<std::string, Habits> habits_;
};

} // namespace headgate
