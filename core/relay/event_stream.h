#pragma once

#include <optional>
#include <string>

namespace headgate {

/// Cuts server-sent events out of bytes that arrive split anywhere, with lines that end in LF, CRLF or CR.
class EventSplitter {
public:
    static constexpr std::size_t largestEvent = std::size_t{32} << 20U;

    struct Event {
        std::string_view raw; ///< As it came, with the blank line that ends it.
        std::string data;     ///< Its data lines, joined.
    };

    /// Throws Error if an event grows past the largest.
    void feed(std::string_view bytes);

    /// The next whole event. Its raw bytes are valid until the next feed.
    std::optional<Event> next();

private:
    std::string buffer_;
    std::size_t eventStart_ = 0;
    std::size_t lineStart_ = 0;
    std::size_t searched_ = 0;
    bool afterCarriageReturn_ = false;
    std::string data_;
};

} // namespace headgate
