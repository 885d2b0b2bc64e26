#include "core/relay/event_stream.h"

#include "core/base/error.h"

#include <algorithm>

namespace headgate {

void EventSplitter::feed(std::string_view bytes) {
    buffer_.erase(0, eventStart_);
    lineStart_ -= eventStart_;
    searched_ -= eventStart_;
    eventStart_ = 0;
    if (buffer_.size() > largestEvent) {
        throw Error("an event is larger than {} MiB", largestEvent >> 20U);
    }
    buffer_ += bytes;
}

std::optional<EventSplitter::Event> EventSplitter::next() {
    const std::string_view bytes = buffer_;
    const auto skipLineFeedAfterReturn = [&] {
        if (searched_ < bytes.size() && std::exchange(afterCarriageReturn_, false) &&
            bytes[searched_] == '\n') {
            lineStart_ = ++searched_;
        }
    };
    for (skipLineFeedAfterReturn(); searched_ < bytes.size();) {
        const auto* end = std::find_if(bytes.begin() + searched_, bytes.end(),
                                       [](char c) { return c == '\n' || c == '\r'; });
        searched_ = static_cast<std::size_t>(end - bytes.begin());
        if (end == bytes.end()) {
            break;
        }
        std::string_view line = bytes.substr(lineStart_, searched_ - lineStart_);
        afterCarriageReturn_ = *end == '\r';
        lineStart_ = ++searched_;
        skipLineFeedAfterReturn();
        if (line.empty()) {
            const std::size_t start = std::exchange(eventStart_, lineStart_);
            return Event{bytes.substr(start, eventStart_ - start), std::exchange(data_, {})};
        }
        if (line.starts_with("data:")) {
            line.remove_prefix(line.starts_with("data: ") ? 6 : 5);
            data_.append(data_.empty() ? "" : "\n").append(line);
        }
    }
    return std::nullopt;
}

} // namespace headgate
