#include "core/watch/watch_changes.h"

#include "core/base/files.h"
#include <QJsonDocument>
#include <QJsonObject>
#include <QLocale>

namespace headgate {

Task<> changeWatchedKey(RedisConnection& redis, WatchedKey key, WatchChange change) {
    static const Script script(resourceText("lua/scripts/watch_change.lua"));
    if (change == WatchChange::Refill && !key.canRefill()) {
        throw Error("{} cannot be refilled: {}.", key.key, key.note);
    }
    const QJsonObject order{
        {"deletes", change == WatchChange::Reset},
        {"kind", QString::fromStdString(watchKindWords[key.kind])},
        {"field", QString::fromStdString(key.rule->levelField)},
        {"capacity", QString::number(key.capacity.value_or(0), 'f', QLocale::FloatingPointShortest)}};
    std::string argument = QJsonDocument(order).toJson(QJsonDocument::Compact).toStdString();
    const Reply fits = co_await redis.run(script, {key.storedName}, {std::move(argument)});
    if (fits.integer == 0) {
        throw Error("{} does not hold what its rule describes, so it was left as it is.", key.key);
    }
}

} // namespace headgate
