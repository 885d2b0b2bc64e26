#pragma once

#include "core/ledger/call_record.h"
#include "core/store/packed.h"
#include "core/store/workspace.h"

namespace headgate {

BOOST_DESCRIBE_STRUCT(CallStory, (),
                      (asked, tier, route, policyVersion, priority, waited, limit, limitsChecked, status,
                       errorCode, firstToken, took, fromTestClient, endpoint, setbacks, inputLikely,
                       inputAtMost, cap, choices, ceiling, maxWait, service, givenPlan, inputBasis, allowance,
                       chosenCap, capReason, reachedChosenCap, variants, fees, statedCost, relayCallId,
                       total))

/// Reads JournalRecords that follow each other. The last gets the number `last`.
std::vector<CallRecord> unpackCalls(const Lineage& lineage, std::string_view records, Instant endedAt,
                                    std::int64_t last);

/// The last `count` calls that pass the filter, the newest first.
Task<std::vector<CallRecord>> recentCalls(Workspace& workspace, std::size_t count, CallFilter filter = {});

/// Some of the calls numbered below `number`, or else of the last, the newest first.
Task<std::vector<CallRecord>> callsBefore(Workspace& workspace, std::optional<std::int64_t> number);

/// Some of the calls numbered above `number`, the oldest first. If the first is not the next, the journal has
/// dropped those between.
Task<std::vector<CallRecord>> callsAfter(Workspace& workspace, std::int64_t number);

/// Searches the last `depth` calls, from the newest.
Task<std::optional<CallRecord>> findCall(Workspace& workspace, std::string id, std::size_t depth = 5000);

} // namespace headgate
