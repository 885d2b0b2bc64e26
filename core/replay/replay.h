#pragma once

#include "core/net/event_loop.h"
#include "core/replay/recording.h"
#include "core/replay/replay_report.h"

// What recent calls would have met under another policy.
namespace headgate {

constexpr std::size_t mostCallsReplayed = 200'000;

/// Is told the share that is done, from another thread.
using OnProgress = std::function<void(double)>;

/// Plays a recording under its current policy and under `other`, side by side, and blocks until that is done.
/// It only reads `workspace`, which belongs to `loop`.
ReplayReport replay(const EventLoop& loop, Workspace& workspace, const Recording& recording,
                    const PolicyPtr& other, const std::stop_token& stop = {},
                    const OnProgress& onProgress = {});

} // namespace headgate
