#pragma once

#include "core/billing/reconciliation.h"
#include "core/store/workspace.h"

namespace headgate {

/// Sets a provider's export beside the ledger's UTC days. With a relay, all of that relay's calls are
/// compared. Without one, those of the file's models are, and of the same makers' others on the same relays.
/// Throws BadInput for a relay that neither the policy nor those days have.
Task<Reconciliation> reconcile(Workspace& workspace, ProviderExport file, std::string relay = {});

/// The same for "Claude Sonnet 4.5", "claude-sonnet-4-5-20250929" and "anthropic/claude-4.5-sonnet".
std::string modelKey(std::string_view name);

} // namespace headgate
