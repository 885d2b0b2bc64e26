#pragma once

#include "core/ledger/journal.h"

// The journal as Redis has it: entries of one or more calls. An entry's ID is the number of its last call,
// and its field is the time.
namespace headgate {

/// The calls of each entry that an XRANGE or XREVRANGE returns.
Task<std::vector<std::vector<CallRecord>>> readEntries(Workspace& workspace, Command range);

/// The calls of the entries whose IDs are from `first` to `last`, the oldest first.
Task<std::vector<CallRecord>> callsInEntries(Workspace& workspace, std::int64_t first, std::int64_t last);

/// The IDs between which all entries of a range of time lie. A few other entries may lie there too.
struct JournalSpan {
    std::int64_t first = 1;
    std::int64_t last = 0;
    bool isClosed = false; ///< The journal has gone past the range's end.
    /// The time of the oldest entry, if earlier ones were dropped and the range reaches back to those.
    std::optional<Instant> journalBegins;
};

/// A binary search, which reads about forty entries of a million. Without a range, the whole journal.
Task<JournalSpan> locateInJournal(Workspace& workspace, std::optional<std::pair<Instant, Instant>> range);

} // namespace headgate
