#include "app/ctl/gateway_options.h"

#include "core/gateway/gateway.h"

#include <QRegularExpression>

#include <sys/resource.h>

namespace headgate::ctl {

CLI::Option* declareRelays(CLI::App& command, std::vector<std::string>& relays) {
    return command
        .add_option("--relay", relays,
                    "An OpenAI-compatible API, ending in /v1. Its key is HEADGATE_RELAY_KEY, or "
                    "HEADGATE_RELAY_KEY_<NAME>")
        ->type_name("[NAME=]URL");
}

void allowManyConnections() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

std::string environment(const QString& name) {
    return qEnvironmentVariable(qPrintable(name)).toStdString();
}

// A named relay never gets the unnamed one's key: that would send one provider's secret to another.
std::map<std::string, ApiTarget> parseRelays(const std::vector<std::string>& texts) {
    static const QRegularExpression named(R"(^([\w.-]+)=(.*)$)");
    static const QRegularExpression notInVariable(R"(\W)");
    std::map<std::string, ApiTarget> relays;
    for (const std::string& text : texts) {
        const QRegularExpressionMatch match = named.match(QString::fromStdString(text));
        const std::string name =
            match.hasMatch() ? match.captured(1).toStdString() : std::string(defaultRelay);
        std::string key = environment("HEADGATE_RELAY_KEY_" +
                                      QString::fromStdString(name).toUpper().replace(notInVariable, "_"));
        if (key.empty() && name == defaultRelay) {
            key = environment("HEADGATE_RELAY_KEY");
        }
        try {
            if (!relays
                     .emplace(name, ApiTarget::parse(
                                        match.hasMatch() ? match.captured(2).toStdString() : text, key))
                     .second) {
                throw BadInput("It is given twice; name the others, as in --relay NAME=URL.");
            }
        } catch (const BadInput& error) {
            throw BadInput("The relay '{}': {}", name, error.what());
        }
    }
    return relays;
}

std::string gatewayUrlOrUsual(const std::string& given) {
    return given.empty() ? fmt::format("http://{}/v1", usualListenAddress) : given;
}

} // namespace headgate::ctl
