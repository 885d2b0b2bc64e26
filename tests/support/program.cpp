#include "tests/support/program.h"

#include "core/base/error.h"

#include <QFile>
#include <QJsonDocument>
#include <QRegularExpression>
#include <QTemporaryDir>

namespace headgate::test {
namespace {

constexpr int patienceMs = 60'000;

} // namespace

QJsonArray Finished::json() const {
    return QJsonDocument::fromJson(out.toUtf8()).array();
}

Program::Program(const QString& path, const QStringList& arguments, const Environment& environment) {
    static const QTemporaryDir home;
    QProcessEnvironment variables = QProcessEnvironment::systemEnvironment();
    for (const QString& name : variables.keys().filter(
             QRegularExpression("^(HEADGATE|OPENAI|ANTHROPIC|LANGCHAIN|LANGSMITH)_|(?i)_PROXY$"))) {
        variables.remove(name);
    }
    variables.insert("XDG_DATA_HOME", home.path());
    variables.insert("XDG_CONFIG_HOME", home.path());
    for (auto entry = environment.begin(); entry != environment.end(); ++entry) {
        variables.insert(entry.key(), entry.value());
    }
    process_.setProcessEnvironment(variables);
    process_.start(path, arguments);
    if (!process_.waitForStarted(patienceMs)) {
        throw Error("Cannot start {}.", path.toStdString());
    }
}

Program::~Program() {
    if (process_.state() != QProcess::NotRunning) {
        process_.terminate();
        process_.waitForFinished(patienceMs);
    }
}

BaseUrl Program::url() {
    static const QRegularExpression serving(R"(Serving ([^\s"]+)["\n])");
    process_.setReadChannel(QProcess::StandardError);
    while (!serving.match(err_ += process_.readAllStandardError()).hasMatch()) {
        if (!process_.waitForReadyRead(patienceMs)) {
            throw Error("It is not serving: {}", err_.toStdString());
        }
    }
    return BaseUrl::parse(serving.match(err_).captured(1).toStdString());
}

namespace {

std::int64_t statusField(qint64 process, const QString& name) {
    QFile status(QString("/proc/%1/status").arg(process));
    status.open(QIODevice::ReadOnly);
    return QRegularExpression(name + R"(:\s*(\d+))").match(status.readAll()).captured(1).toLongLong();
}

} // namespace

std::int64_t residentKibibytesOf(qint64 process) {
    return statusField(process, "VmRSS");
}

std::int64_t Program::peakKibibytes() const {
    return statusField(process_.processId(), "VmHWM");
}

Finished Program::finish(const QByteArray& input) {
    if (!input.isEmpty()) {
        process_.write(input);
    }
    process_.closeWriteChannel();
    const bool ended = process_.waitForFinished(patienceMs) || process_.state() == QProcess::NotRunning;
    return {ended && process_.exitStatus() == QProcess::NormalExit ? process_.exitCode() : -1,
            process_.readAllStandardOutput(), err_ + process_.readAllStandardError()};
}

} // namespace headgate::test
