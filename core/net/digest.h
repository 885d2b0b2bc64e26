#pragma once

#include <string>

namespace headgate {

/// In lower-case hexadecimal.
std::string sha256Hex(std::string_view bytes);

} // namespace headgate
