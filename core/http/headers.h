#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace headgate {

/// Header fields, with their names in lower case. The fields are kept as they go on the wire, so that passing
/// them on is one copy.
class Headers {
public:
    /// Bytes that a header cannot carry as text are percent-encoded.
    void add(std::string_view name, std::string_view value);
    void add(const Headers& more);
    /// Adds a field that a parser has checked already, and lowers its name.
    void addParsed(std::string_view name, std::string_view value);

    void remove(std::string_view name);
    void clear();

    /// The first value, or an empty one.
    std::string_view operator[](std::string_view name) const;

    /// Calls `visit` with the name and the value of each field.
    template <typename Visitor>
    void forEach(Visitor visit) const {
        for (const Position& position : positions_) {
            visit(nameAt(position), valueAt(position));
        }
    }

    /// Each field as a line.
    std::string_view text() const { return text_; }

private:
    struct Position {
        std::uint32_t start = 0;
        std::uint32_t nameSize = 0;
        std::uint32_t valueSize = 0;
    };

    std::string_view nameAt(const Position& field) const { return {&text_[field.start], field.nameSize}; }
    std::string_view valueAt(const Position& field) const {
        return {&text_[field.start + field.nameSize + 2], field.valueSize};
    }
    /// Returns where the name was written.
    char* append(std::string_view name, std::string_view value);

    std::string text_;
    std::vector<Position> positions_;
};

} // namespace headgate
