#pragma once

#include <deque>
#include <string>
#include <vector>

namespace headgate {

struct YamlValue {
    enum class Kind { Nothing, Text, List, Fields };

    Kind kind = Kind::Nothing;
    int line = 0;
    std::string text;
    /// Fields alternate names and values. An alias is its anchor's own value, so this may lead in a circle.
    std::vector<const YamlValue*> parts;
};

/// All values of the file's one document, the outermost first; none if it is empty. Throws YamlError.
std::deque<YamlValue> parseYamlTree(const std::string& file);

} // namespace headgate
