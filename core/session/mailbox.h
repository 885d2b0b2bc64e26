#pragma once

#include <QObject>
#include <deque>
#include <functional>
#include <mutex>

namespace headgate {

/// Takes actions from any thread, and runs them in order on the thread that made the mailbox.
///
/// Qt's event queue only wakes that thread. The actions cross under a mutex of their own, because
/// ThreadSanitizer cannot see the locks inside Qt.
class Mailbox : public QObject {
    Q_OBJECT

public:
    Mailbox();

    void post(std::function<void()> action);

Q_SIGNALS:
    void posted();

private:
    void runNext();

    std::mutex mutex_;
    std::deque<std::function<void()>> actions_;
};

} // namespace headgate
