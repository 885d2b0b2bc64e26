#pragma once

#include <string>

namespace headgate {

/// Throws YamlError if anything but empty documents follows the text's first YAML document, and
/// YAML::Exception if it is not YAML.
void checkSingleDocument(const std::string& text);

} // namespace headgate
