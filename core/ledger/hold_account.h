#pragma once

#include "core/ledger/call_record.h"

// The sentences by which the journal's readers explain a call's hold. Each is empty if there is nothing to
// tell.
namespace headgate {

/// How the hold was sized.
std::string holdAccount(const CallStory& story);

/// Which cap the gateway chose, and why.
std::string capAccount(const CallStory& story);

} // namespace headgate
