#pragma once

#include "core/monitor/monitor.h"
#include "core/net/event_loop.h"

#include <future>

namespace headgate::test {

/// The first snapshot of a monitor that has just connected, as a console on another machine would get it.
inline SnapshotPtr look(const WorkspaceAddress& address, const View& view = {}) {
    const EventLoop loop;
    std::promise<SnapshotPtr> first;
    Monitor monitor(loop.executor(), address, presetWatchRules(),
                    [&, done = false](const SnapshotPtr& snapshot) mutable {
                        if (!std::exchange(done, true)) {
                            first.set_value(snapshot);
                        }
                    });
    loop.post([&] {
        monitor.setView(view);
        monitor.start();
    });
    SnapshotPtr snapshot = first.get_future().get();
    loop.wait(monitor.stop());
    return snapshot;
}

} // namespace headgate::test
