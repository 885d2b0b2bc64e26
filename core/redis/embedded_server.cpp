#include "core/redis/embedded_server.h"

#include "core/base/files.h"
#include "core/net/event_loop.h"
#include "core/net/log.h"
#include "core/redis/connection.h"

#include <QDateTime>
#include <QDir>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>

#include <sys/file.h>
#include <sys/un.h>
#include <thread>

namespace headgate {
namespace {

constexpr Duration longestStart = 120s; // A large append-only file takes a while to load.

std::unique_ptr<QFile> lock(const QString& path, int kind) {
    auto file = std::make_unique<QFile>(path);
    if (!file->open(QIODevice::Append) || flock(file->handle(), kind) != 0) {
        throw Error("Cannot lock {} ({}); check that the folder is yours and on a local disk.",
                    path.toStdString(), file->errorString().toStdString());
    }
    return file;
}

bool answers(const EventLoop& loop, const RedisAddress& address) {
    try {
        RedisConnection redis(address);
        loop.wait(redis.call(Command("PING")));
        return true;
    } catch (const RedisUnreachable&) {
        return false;
    }
}

// Two servers on one append-only file would ruin it, so this asks the lock and not the socket, which a
// busy server may be slow to answer on.
bool isRunning(const QDir& folder) {
    QFile file(folder.filePath("running"));
    return file.open(QIODevice::Append) && flock(file.handle(), LOCK_EX | LOCK_NB) != 0;
}

QString findServer() {
    QString program = QStandardPaths::findExecutable("redis-server");
    if (program.isEmpty()) {
        throw Error("redis-server is not installed, and the Demo and the Local store need it; install it "
                    "(sudo apt install redis-server), or connect to another Redis by its URL.");
    }
    return program;
}

qint64 sizeWithoutTrailingZeros(QFile& file) {
    constexpr qint64 blockSize = 64 << 10;
    for (qint64 end = file.size(); end > 0; end -= blockSize) {
        const qint64 start = std::max<qint64>(end - blockSize, 0);
        const QByteArray block = file.seek(start) ? file.read(end - start) : QByteArray();
        if (block.size() != end - start) {
            return file.size();
        }
        const std::size_t last = std::string_view(block.begin(), block.end()).find_last_not_of('\0');
        if (last != std::string_view::npos) {
            return start + static_cast<qint64>(last) + 1;
        }
    }
    return 0;
}

// After a power cut, a file system may have lengthened a file without writing its data. Redis loads a file
// that ends in the middle of a command, but refuses one that ends in zeros. Returns what was lost, if
// anything.
std::string trimUnwrittenTail(const QDir& folder) {
    std::string loss;
    for (const QFileInfo& log : QDir(folder.filePath("appendonlydir")).entryInfoList({"*.incr.aof"})) {
        const QDateTime lastWrite = log.lastModified();
        QFile file(log.filePath());
        const qint64 size = log.size();
        const qint64 written = file.open(QIODevice::ReadWrite) ? sizeWithoutTrailingZeros(file) : size;
        if (written < size && file.resize(written)) {
            loss = fmt::format(
                "The last {} bytes of the Local store never reached the disk, as happens in a power "
                "cut. The calls and edits of the last seconds before {} are lost.",
                size - written, instantText(Instant(lastWrite.toSecsSinceEpoch() * 1s)));
            logEvent(Severity::Warning, "local_store_trimmed", loss);
        }
    }
    return loss;
}

void startKeeper(const QDir& folder, const RedisAddress& address, bool keepsData) {
    QProcess keeper;
    keeper.setProgram("bash");
    keeper.setArguments({"-c", QString::fromStdString(resourceText("redis-keeper.sh")),
                         "headgate-redis-keeper", keepsData ? "keep" : "discard", findServer(), "--port", "0",
                         "--unixsocket", QString::fromStdString(address.endpoint.socketPath),
                         "--unixsocketperm", "600", "--save", "", "--appendonly", keepsData ? "yes" : "no",
                         "--loglevel", "warning"});
    keeper.setWorkingDirectory(folder.path());
    keeper.setStandardInputFile(QProcess::nullDevice());
    keeper.setStandardOutputFile(folder.filePath("redis.log"));
    keeper.setStandardErrorFile(folder.filePath("redis.log"), QIODevice::Append);
    QFile::remove(folder.filePath("stopped"));
    if (!keeper.startDetached()) {
        throw Error("Cannot start bash to run redis-server; check that it is installed.");
    }
}

[[noreturn]] void failToStart(const QDir& folder) {
    QFile log(folder.filePath("redis.log"));
    log.open(QIODevice::ReadOnly);
    throw Error("The private redis-server did not start ({}); see {}.",
                log.readAll().trimmed().split('\n').last().toStdString(), log.fileName().toStdString());
}

} // namespace

EmbeddedRedis::EmbeddedRedis(const QString& folder, bool keepsData) {
    const QDir dir(folder);
    address_.endpoint.socketPath = dir.absoluteFilePath("redis.sock").toStdString();
    if (address_.endpoint.socketPath.size() >= sizeof(sockaddr_un::sun_path)) {
        throw Error("The path {} is too long for a socket; set {} to a shorter one.",
                    address_.endpoint.socketPath, keepsData ? "XDG_DATA_HOME" : "TMPDIR");
    }
    dir.mkpath(".");
    QFile::setPermissions(folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    share_ = lock(dir.filePath("owners"), LOCK_SH);

    const auto onlyStarter = lock(dir.filePath("starting"), LOCK_EX);
    const EventLoop loop;
    if (!isRunning(dir)) {
        loss_ = trimUnwrittenTail(dir);
        startKeeper(dir, address_, keepsData);
    }
    for (const Stopwatch starting; !answers(loop, address_); std::this_thread::sleep_for(3ms)) {
        if (dir.exists("stopped") || starting.elapsed() > longestStart) {
            failToStart(dir);
        }
    }
}

EmbeddedRedis EmbeddedRedis::throwaway() {
    findServer();
    QTemporaryDir folder(QDir::temp().filePath("headgate-XXXXXX"));
    if (!folder.isValid()) {
        throw Error("Cannot make a temporary folder ({}); set TMPDIR to one that you can write to.",
                    folder.errorString().toStdString());
    }
    folder.setAutoRemove(false);
    return {folder.path(), false};
}

EmbeddedRedis EmbeddedRedis::persistent(const QString& folder) {
    return {folder, true};
}

QString EmbeddedRedis::localFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/headgate";
}

} // namespace headgate
