#include "core/net/log.h"

#include "core/base/terminal.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace headgate {
namespace {

struct Log {
    explicit Log(LogFormat format)
        : isJson(format == LogFormat::Json),
          lines("headgate", std::make_shared<spdlog::sinks::stderr_sink_mt>()) {
        lines.set_pattern(isJson ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v)" : "%Y-%m-%dT%T.%eZ %l: %v",
                          spdlog::pattern_time_type::utc);
    }

    bool isJson;
    spdlog::logger lines;
};

// Not spdlog's default logger, whose first use on two threads ThreadSanitizer takes for a race.
Log& theLog(LogFormat formatIfFirst = LogFormat::Text) {
    static Log log(formatIfFirst);
    return log;
}

} // namespace

void startLog(LogFormat format) {
    theLog(format);
}

void logEvent(Severity severity, std::string_view event, std::string_view message,
              std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
    static const QRegularExpression breaksLines(R"([\p{Cc}\p{Zl}\p{Zp}])");
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    Log& log = theLog();
    QByteArray line;
    if (log.isJson) {
        QJsonObject object{{"event", QString::fromUtf8(event)}, {"message", QString::fromUtf8(message)}};
        for (const auto& [name, value] : fields) {
            object[QString::fromUtf8(name)] = QString::fromUtf8(value);
        }
        line = QJsonDocument(object).toJson(QJsonDocument::Compact).mid(1);
    } else {
        line = QString::fromUtf8(message).replace(breaksLines, " ").toUtf8();
    }
    log.lines.log(levels.at(static_cast<std::size_t>(severity)), "{}", printable(line.toStdString()));
}

} // namespace headgate
