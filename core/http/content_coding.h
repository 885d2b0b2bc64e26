#pragma once

#include <functional>
#include <string>

namespace headgate {

/// Undoes a body's Content-Encoding. `onGrowth` is told the size so far, and may throw. Throws BadHttp for a
/// coding that is not known, a body that is damaged, or one that grows past `largest`.
std::string decodedBody(std::string body, std::string_view coding, std::size_t largest,
                        const std::function<void(std::size_t)>& onGrowth);

} // namespace headgate
