#pragma once

#include <string>

namespace headgate {

/// A Lua program that begins with its "#!lua" line.
struct Script {
    explicit Script(std::string program);

    std::string source;
    std::string sha1;
    bool readOnly;
};

} // namespace headgate
