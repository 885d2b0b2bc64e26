#pragma once

#include "core/ledger/accounts.h"
#include "core/store/workspace.h"

#include <deque>

namespace headgate {

/// The postings of a stretch of the journal, which never change.
using Postings = std::shared_ptr<const std::vector<Posting>>;

/// Of JournalRecords that are in no journal yet, and so in no account.
std::vector<Posting> postingsIn(std::string_view records);

/// Some of the calls numbered above `after`, the oldest first.
Task<std::vector<Posting>> postingsAfter(Workspace& workspace, std::int64_t after);

/// The calls that the journal has and the ledger lacks, as far as one connection has read them.
class JournalTail {
public:
    struct Reading {
        std::int64_t folded = 0;         ///< The last call that all accounts have.
        std::int64_t calls = 0;          ///< The last that there is.
        std::vector<Postings> stretches; ///< The first may begin before `folded`.
    };

    /// Brings the workspace's tail up to date.
    static Task<Reading> read(Workspace& workspace);

private:
    AsyncMutex reading_;
    std::deque<Postings> stretches_;
    std::string history_; ///< Changes when Redis loses calls, whose numbers are then given again.
};

} // namespace headgate
