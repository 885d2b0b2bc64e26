#include "core/base/files.h"

#include "core/base/error.h"

#include <QFileInfo>
#include <QResource>
#include <QSaveFile>
#include <QStringDecoder>

namespace headgate {
namespace {

constexpr qint64 bytesPerRead = 1 << 20;

QByteArray bytesOfFile(const std::string& path, std::size_t mostBytes) {
    QFile file(QString::fromStdString(path));
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly))) {
        throw BadInput("Cannot read it ({}); check the path.", file.errorString().toStdString());
    }
    QByteArray bytes;
    // A pipe has no size, and gives only what it has at the moment.
    for (QByteArray piece; !(piece = file.read(bytesPerRead)).isEmpty();) {
        bytes += piece;
        if (std::cmp_greater(std::max<qint64>(file.size(), bytes.size()), mostBytes)) {
            throw BadInput("It is larger than {} MiB, the most that is allowed.", mostBytes >> 20U);
        }
    }
    if (file.error() != QFile::NoError) {
        throw BadInput("Cannot read all of it ({}).", file.errorString().toStdString());
    }
    return bytes;
}

} // namespace

std::string resourceText(const std::string& path) {
    return QResource(QString::fromStdString(":/" + path)).uncompressedData().toStdString();
}

std::string userFileText(const std::string& path, std::size_t mostBytes) {
    const QByteArray bytes = bytesOfFile(path, mostBytes);
    QStringDecoder decode(QStringDecoder::encodingForData(bytes).value_or(QStringDecoder::Utf8),
                          QStringDecoder::Flag::Stateless);
    QString text = decode(bytes);
    text.replace("\r\n", "\n").replace('\r', '\n');
    if (const qsizetype bad = text.indexOf(decode.hasError() ? QChar::ReplacementCharacter : QChar::Null);
        bad >= 0) {
        throw BadInput("Line {}: It is not UTF-8 text; save the file as UTF-8.",
                       QStringView(text).first(bad).count(u'\n') + 1);
    }
    return text.toStdString();
}

SavedFile::SavedFile(const QString& path) {
    if (const QFileInfo existing(path); existing.exists() && !existing.isFile()) {
        file_ = std::make_unique<QFile>(path); // QSaveFile would put a plain file in the place of /dev/null.
    } else {
        file_ = std::make_unique<QSaveFile>(path);
    }
    if (!file_->open(QIODevice::WriteOnly)) {
        throw BadInput("Cannot write {} ({}); choose another place.", path.toStdString(),
                       file_->errorString().toStdString());
    }
}

void SavedFile::makePrivate() {
    if (qobject_cast<QSaveFile*>(file_.get()) != nullptr &&
        !file_->setPermissions(QFile::ReadOwner | QFile::WriteOwner)) {
        throw BadInput("Cannot make {} private ({}); choose another place.", file_->fileName().toStdString(),
                       file_->errorString().toStdString());
    }
}

void SavedFile::commit(const QByteArray& rest) {
    auto* replacement = qobject_cast<QSaveFile*>(file_.get());
    // QSaveFile::commit overlooks a failure of its own flush, and would keep a file that is cut short.
    if (file_->write(rest) != rest.size() || !file_->flush() ||
        (replacement != nullptr && !replacement->commit())) {
        throw Error("Cannot write {} ({}); make room, or choose another place.",
                    file_->fileName().toStdString(), file_->errorString().toStdString());
    }
}

} // namespace headgate
