#include "ui/shell/notifier.h"

#include "ui/widgets/format.h"

#include <QDBusConnection>
#include <QDBusMessage>

namespace headgate::ui {
namespace {

constexpr Duration briefestOutage = 3s;

} // namespace

Notifier::Notifier(Session& session) : session_(session) {
    connect(&session, &Session::updated, this, &Notifier::follow);
    connect(&session, &Session::opened, this, [this] {
        active_.clear();
        hadGateways_ = false;
    });
    connect(this, &Notifier::raised, this, &Notifier::notifyDesktop);
}

void Notifier::follow() {
    const Status& status = *session_.status();
    std::vector<ActiveAlert> alerts = status.alerts;
    if (status.state != Status::State::Live && status.rules && status.age >= briefestOutage) {
        alerts.push_back(
            {"redis", tr("Redis is unreachable, so gateways are refusing calls.").toStdString()});
    } else if (status.state == Status::State::Live && status.gateways.empty() && hadGateways_) {
        alerts.push_back({"gateways", tr("No gateway is running any more.").toStdString()});
    }
    hadGateways_ = hadGateways_ || !status.gateways.empty();
    const std::set<std::string> known = std::exchange(active_, {});
    for (const ActiveAlert& alert : alerts) {
        active_.insert(alert.id);
        if (!known.contains(alert.id)) {
            Q_EMIT raised(text(alert.message));
        }
    }
}

// The summary is plain text to every desktop, whereas the body may be read as markup.
void Notifier::notifyDesktop(const QString& message) const {
    if (session_.profile().way == Profile::Way::Demo) {
        return;
    }
    const QString service = QStringLiteral("org.freedesktop.Notifications");
    QDBusMessage call =
        QDBusMessage::createMethodCall(service, "/org/freedesktop/Notifications", service, "Notify");
    call << QStringLiteral("Headgate") << 0U << QStringLiteral("headgate") << message << QString()
         << QStringList() << QVariantMap() << -1;
    QDBusConnection::sessionBus().send(call);
}

} // namespace headgate::ui
