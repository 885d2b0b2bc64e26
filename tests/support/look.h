#pragma once

#include "core/monitor/monitor.h"
#include "core/net/event_loop.h"

#include <future>

namespace headgate::test {

/// The first snapshot of a monitor that has just connected, as a console on another machine would get it.
inline Snapshot look(const WorkspaceAddress& address, const PageQuery& query = {}) {
    const EventLoop loop;
    std::promise<Snapshot> first;
    Monitor monitor(loop.executor(), address, presetWatchRules(),
                    [&, done = false](const Snapshot& snapshot) mutable {
                        if (!std::exchange(done, true)) {
                            first.set_value(snapshot);
                        }
                    });
    loop.post([&] {
        monitor.setQuery(query);
        monitor.start();
    });
    Snapshot snapshot = first.get_future().get();
    loop.wait(monitor.stop());
    return snapshot;
}

/// The Overview's charts, likewise.
inline Charts chartsOf(const WorkspaceAddress& address, const ChartQuery& query = {}) {
    return *look(address, OverviewQuery{query}).result<OverviewResult>()->charts;
}

} // namespace headgate::test
