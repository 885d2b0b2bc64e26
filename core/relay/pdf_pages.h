#pragma once

#include "core/net/event_loop.h"
#include "core/net/sync.h"

#include <string>

namespace headgate {

/// Counts the pages of PDFs with qpdf, one at a time, on a thread that serves no calls. All threads of a
/// gateway share one. qpdf runs as a process of its own, because that is the only way to bound the time and
/// the memory that a damaged or hostile file can take.
class PageCounter {
public:
    /// Nothing if the file cannot be read, or not before `asked` shows two seconds.
    Task<std::optional<std::int64_t>> count(std::string_view base64, Stopwatch asked);

private:
    EventLoop loop_;
};

} // namespace headgate
