#pragma once

#include <string>

namespace headgate {

/// The text of a file under resources/ that was compiled into the program.
std::string resourceText(const std::string& path);

/// The bytes of a file that the user named, where "-" is standard input. Throws BadInput.
std::string userFileText(const std::string& path);

} // namespace headgate
