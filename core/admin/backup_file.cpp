#include "core/admin/backup_file.h"

#include "core/base/words.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace headgate {
namespace {

constexpr Words<BackupPage::Type, 3> typeWords{"a type of key", {"hash", "zset", "stream"}};
constexpr qint64 longestLine = qint64{64} << 20; // The largest policy fits, in base64.
constexpr qint64 bytesPerRead = 1 << 16;

} // namespace

BackupWriter::BackupWriter(QIODevice& file, const BackupHeading& heading) : file_(file) {
    write({{"headgate_backup", static_cast<qint64>(heading.format)},
           {"workspace", QString::fromStdString(heading.workspace)},
           {"taken_at_us", static_cast<qint64>(heading.takenAt.time_since_epoch().count())}});
}

void BackupWriter::write(const QJsonObject& line) {
    const QByteArray bytes = QJsonDocument(line).toJson(QJsonDocument::Compact);
    checksum_.addData(bytes);
    if (file_.write(bytes + '\n') <= bytes.size()) {
        throw Error("Cannot write the backup ({}).", file_.errorString().toStdString());
    }
}

void BackupWriter::add(const BackupPage& page) {
    QJsonArray words;
    for (const std::string& word : page.words) {
        words.append(QString::fromLatin1(QByteArray::fromStdString(word).toBase64()));
    }
    write({{"key", QString::fromStdString(page.key)},
           {"type", QString::fromStdString(typeWords[page.type])},
           {"words", words}});
}

void BackupWriter::finish() {
    write({{"sha256", QString::fromLatin1(checksum_.result().toHex())}});
}

BackupReader::BackupReader(QIODevice& file) : file_(file) {
    const QJsonObject line = readLine();
    heading_ = {line["headgate_backup"].toInteger(), line["workspace"].toString().toStdString(),
                Instant(Duration(line["taken_at_us"].toInteger()))};
    if (heading_.format <= 0) {
        throw BadInput("It is not a backup; give a file that 'headgatectl backup' wrote.");
    }
}

QJsonObject BackupReader::readLine() {
    QByteArray bytes;
    for (++line_; !bytes.endsWith('\n') && !file_.atEnd() && bytes.size() < longestLine;) {
        bytes += file_.readLine(bytesPerRead);
    }
    QJsonObject line = QJsonDocument::fromJson(bytes).object();
    if (!line.contains("sha256")) {
        checksum_.addData(QJsonDocument(line).toJson(QJsonDocument::Compact));
    }
    return line;
}

std::optional<BackupPage> BackupReader::next() {
    const QJsonObject line = readLine();
    if (line.contains("sha256")) {
        if (line["sha256"].toString() != checksum_.result().toHex()) {
            throw BadInput("Its checksum is wrong, so it was changed or damaged; use another backup.");
        }
        return std::nullopt;
    }
    if (!line["words"].isArray()) {
        throw BadInput("It is cut short or damaged at line {}; use another backup.", line_);
    }
    BackupPage page{typeWords.parse(line["type"].toString().toStdString()),
                    line["key"].toString().toStdString()};
    for (const auto& word : line["words"].toArray()) {
        page.words.push_back(QByteArray::fromBase64(word.toString().toLatin1()).toStdString());
    }
    return page;
}

} // namespace headgate
