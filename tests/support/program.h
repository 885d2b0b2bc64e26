#pragma once

#include "core/net/endpoint.h"

#include <QJsonArray>
#include <QMap>
#include <QProcess>

namespace headgate::test {

using Environment = QMap<QString, QString>;

struct Finished {
    int status = -1;
    QString out;
    QString err;

    QJsonArray json() const;
};

std::int64_t residentKibibytesOf(qint64 process);

/// A program that is ended when this goes. Headgate's variables are not inherited, so that a test cannot
/// reach the Redis or the relay of whoever runs it.
class Program {
public:
    Program(const QString& path, const QStringList& arguments, const Environment& environment = {});
    ~Program();
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    /// Blocks until it says where it serves. Throws Error with its output if it ends instead.
    BaseUrl url();

    Finished finish(const QByteArray& input = {});
    std::int64_t residentKibibytes() const { return residentKibibytesOf(process_.processId()); }
    /// The most that has ever been resident.
    std::int64_t peakKibibytes() const;
    QProcess& process() { return process_; }

private:
    QProcess process_;
    QString err_;
};

inline Finished ctl(const QStringList& arguments, const Environment& environment = {},
                    const QByteArray& input = {}) {
    return Program(HEADGATECTL, arguments, environment).finish(input);
}

} // namespace headgate::test
