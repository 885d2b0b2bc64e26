#include "core/queue/wakeups.h"

#include <QByteArray>

namespace headgate {
namespace {

constexpr Duration longestBlock = 5s;
constexpr Duration resubscribeInterval = 250ms;

} // namespace

Wakeups::Wakeups(const Executor& executor, Workspace& workspace, const std::string& writer, WaitingRoom& room)
    : redis_(workspace.redis().address(), longestBlock + 2s), key_(workspace.key("wake:" + writer)),
      room_(room), retry_(executor), listening_(executor) {}

void Wakeups::listenIfNeeded() {
    if (!stopping_ && !room_.empty() && listening_.size() == 0) {
        listening_.spawn(listen());
    }
}

Task<> Wakeups::listen() {
    while (!stopping_ && !room_.empty()) {
        try {
            const Reply popped = co_await redis_.call(
                Command("BZMPOP", std::to_string(longestBlock / 1s), "1", key_, "MIN", "COUNT", "1000"));
            for (std::size_t index = 0; !popped.isNil() && index < popped.items.at(1).items.size(); ++index) {
                const std::string& queue = popped.items[1].items[index].items.at(0).text;
                room_.wakeQueue(QByteArray::fromStdString(queue).toLongLong());
            }
            continue;
        } catch (const RedisError&) {
            room_.wakeQueues(); // A wake-up may have been lost.
        }
        co_await retry_.wait(resubscribeInterval);
    }
}

Task<> Wakeups::stop() {
    stopping_ = true;
    redis_.shutDown();
    retry_.notify();
    co_await listening_.join();
}

} // namespace headgate
