#include "core/net/log.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace headgate {
namespace {

// The logger's name is the one place where spdlog lets a format be kept with it.
constexpr const char* jsonLogger = "json";

} // namespace

void startLog(LogFormat format) {
    const bool isJson = format == LogFormat::Json;
    spdlog::set_default_logger(std::make_shared<spdlog::logger>(
        isJson ? jsonLogger : "text", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
    spdlog::set_pattern(isJson ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l",%v)" : "%Y-%m-%dT%T.%eZ %l: %v",
                        spdlog::pattern_time_type::utc);
}

void logEvent(Severity severity, std::string_view event, std::string_view message,
              std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
    static const QRegularExpression breaksLines(R"([\p{Cc}\p{Zl}\p{Zp}])");
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    QByteArray line;
    if (spdlog::default_logger_raw()->name() == jsonLogger) {
        QJsonObject object{{"event", QString::fromUtf8(event)}, {"message", QString::fromUtf8(message)}};
        for (const auto& [name, value] : fields) {
            object[QString::fromUtf8(name)] = QString::fromUtf8(value);
        }
        line = QJsonDocument(object).toJson(QJsonDocument::Compact).mid(1);
    } else {
        line = QString::fromUtf8(message).replace(breaksLines, " ").toUtf8();
    }
    spdlog::log(levels.at(static_cast<std::size_t>(severity)), "{}", line.toStdString());
}

} // namespace headgate
