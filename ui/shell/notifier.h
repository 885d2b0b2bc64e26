#pragma once

#include "core/session/session.h"

#include <set>

namespace headgate::ui {

/// Tells the desktop of each alert when it begins, also while the window is minimised.
class Notifier : public QObject {
    Q_OBJECT

public:
    explicit Notifier(Session& session);

Q_SIGNALS:
    void raised(const QString& message);

private:
    void follow();
    void notifyDesktop(const QString& message) const;

    Session& session_;
    std::set<std::string> active_;
    bool hadGateways_ = false;
};

} // namespace headgate::ui
