#pragma once

#include <string>

namespace headgate {

/// A Lua program from resources/lua, joined with the modules that it requires.
struct Script {
    explicit Script(const std::string& name);

    std::string source;
    std::string sha1;
    bool readOnly;
};

} // namespace headgate
