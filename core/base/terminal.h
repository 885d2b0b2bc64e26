#pragma once

#include <fmt/core.h>

#include <string>

// All that the programs print. Names, replies and errors can hold anything, and must not drive the terminal.
namespace headgate {

/// With control characters spelt out as in JSON, such as \u001b, which so keeps its meaning. Tabs and line
/// ends stay.
std::string printable(std::string text);

/// Likewise, for what must keep to one line or cell: tabs and line ends become spaces.
std::string printableLine(std::string text);

/// Writes the bytes as they are, at once. Throws Error if they cannot all be written.
void writeOut(std::string_view bytes);

/// For standard error, whose failure cannot be reported anywhere.
void writeErr(std::string_view bytes);

template <typename... Args>
void printOut(fmt::format_string<Args...> text, Args&&... args) {
    writeOut(printable(fmt::format(text, std::forward<Args>(args)...)));
}

template <typename... Args>
void printErr(fmt::format_string<Args...> text, Args&&... args) {
    writeErr(printable(fmt::format(text, std::forward<Args>(args)...)));
}

/// Prints a line about a change that was made. If that fails, the Error still says that it was made.
void printDone(const std::string& sentence);

} // namespace headgate
