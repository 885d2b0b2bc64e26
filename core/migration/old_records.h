#pragma once

#include "core/policy/calendar.h"

// Format 1's records, other than the subjects' and the ledger's, in the bytes of format 2. All throw
// DamagedRecord.
namespace headgate {

/// Gives nothing for a record that is of format 2 already.
using Converted = std::optional<std::string>;

Converted convertKey(const std::string& id, std::string_view record);
Converted convertHold(const std::string& callId, std::string_view record);
Converted convertUnconfirmed(const std::string& callId, std::string_view record);
Converted convertReceipt(const std::string& name, std::string_view record);
Converted convertLease(const std::string& writer, std::string_view record);

/// An entry of the stream `calls`.
struct JournalEntry {
    Instant endedAt;
    std::string records;
};

JournalEntry convertJournalEntry(std::string_view calls, const Calendar& calendar);

} // namespace headgate
