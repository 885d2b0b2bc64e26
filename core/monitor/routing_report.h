#pragma once

#include "core/ledger/ledger.h"
#include "core/monitor/routing.h"

namespace headgate {

Task<RoutingReport> readRoutingReport(Workspace& workspace, RulesPtr rules);

} // namespace headgate
