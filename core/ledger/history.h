#pragma once

#include "core/ledger/ledger.h"
#include "core/ledger/sample.h"

// History is a series of samples of the ledger and the buckets, which gateways take as they run. Usage
// over a span is the difference of two samples, so every resolution agrees with the ledger and no call
// pays for the charts.
namespace headgate {

/// Stores the sample at each resolution at which a new slot has begun since `previous`.
Task<> storeSample(Workspace& workspace, const Sample& sample, Instant previous);

/// Stores many, the oldest first, each at the resolutions that reach back to it from the last.
Task<> storeSamples(Workspace& workspace, std::span<const Sample> samples);

/// The samples of the slots from `from` to `to`, the oldest first. Slots in which no gateway ran have none.
Task<std::vector<Sample>> readSamples(Workspace& workspace, Resolution resolution, Instant from, Instant to);

/// The last sample of a day that is over, with the totals that the day ended on, for its own users and for
/// those of `later`.
Task<Sample> closeDay(Workspace& workspace, Sample last, const Sample& later);

} // namespace headgate
