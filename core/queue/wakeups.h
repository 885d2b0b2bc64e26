#pragma once

#include "core/queue/waiting_room.h"
#include "core/store/workspace.h"

namespace headgate {

/// Hears from Redis which of a writer's queues should ask again. It blocks on a connection of its own, and
/// only while calls are waiting.
class Wakeups {
public:
    Wakeups(const Executor& executor, Workspace& workspace, const std::string& writer, WaitingRoom& room);

    void listenIfNeeded();
    Task<> stop();

private:
    Task<> listen();

    RedisConnection redis_;
    std::string key_;
    WaitingRoom& room_;
    bool stopping_ = false;
    Event retry_;
    TaskGroup listening_;
};

} // namespace headgate
