#include "core/relay/end_user.h"

#include <QJsonDocument>
#include <QJsonObject>

namespace headgate {

// Qt parses it, because this thread's simdjson parser holds the request's body.
std::string userInMetadata(std::string_view userId) {
    const QJsonDocument json = QJsonDocument::fromJson(QByteArrayView(userId).toByteArray());
    if (!json.isObject()) {
        return std::string(userId);
    }
    for (const char* field : {"account_uuid", "account_id", "device_id"}) {
        if (const QString name = json[QLatin1String(field)].toString(); !name.isEmpty()) {
            return name.toStdString();
        }
    }
    return {};
}

} // namespace headgate
