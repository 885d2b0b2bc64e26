#pragma once

#include "app/ctl/store.h"
#include "core/policy/diff.h"

namespace headgate::ctl {

void printChanges(const ReportOptions& options, const std::vector<Change>& changes);

/// Says on standard error what a version that was just applied has changed, and whose version it replaced.
/// A file without a base_version may have undone another operator's edit.
void printChangesIn(Store& store, PolicyVersion version);

} // namespace headgate::ctl
