#pragma once

#include "core/base/time.h"

#include <QEventLoop>
#include <QTimer>

namespace headgate::test {

/// Unlike QTest::qWait, it does not poll.
inline void idleFor(Duration span) {
    QEventLoop loop;
    QTimer::singleShot(std::chrono::duration_cast<std::chrono::milliseconds>(span), &loop, &QEventLoop::quit);
    loop.exec();
}

/// Notes the longest that the window's thread keeps a timer waiting, and what was being done then.
class Stalls {
public:
    Stalls() {
        QObject::connect(&ticks_, &QTimer::timeout, [this] {
            longest = std::max(longest, {std::exchange(sinceTick_, {}).elapsed(), doing});
        });
        ticks_.start(1ms);
    }

    std::string doing;
    std::pair<Duration, std::string> longest;

private:
    Stopwatch sinceTick_;
    QTimer ticks_;
};

} // namespace headgate::test
