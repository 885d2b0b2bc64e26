#pragma once

#include "core/policy/scope.h"

#include <unordered_map>
#include <vector>

namespace headgate {

/// Who has lately called one gateway thread most. The rankings go by spend, and would miss a user who floods
/// a cheap model or is being refused.
class Activity {
public:
    void note(const Caller& caller);

    /// Lets a second pass, and returns the busiest users, by their qualified names.
    std::vector<std::string> tick();

    std::int64_t callsPerMinute() const;

private:
    std::unordered_map<std::string, double> users_;
    double calls_ = 0;
};

} // namespace headgate
