#pragma once

#include "core/base/words.h"

namespace headgate {

struct Finding {
    enum class Level { Ok, Unknown, Warning, Problem };

    Level level = Level::Ok;
    std::string topic;
    std::string text;
    std::string remedy;
};

constexpr Words<Finding::Level, 4> findingWords{"a level", {"ok", "unknown", "warning", "problem"}};

} // namespace headgate
