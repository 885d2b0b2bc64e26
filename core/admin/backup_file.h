#pragma once

#include "core/base/time.h"

#include <QCryptographicHash>
#include <QIODevice>
#include <QJsonObject>

#include <optional>
#include <vector>

// A backup is JSON, an object to a line: a heading, pages of keys with their bytes in base64, and a checksum.
namespace headgate {

struct BackupHeading {
    std::int64_t format = 0; ///< Of the workspace's layout.
    std::string workspace;
    Instant takenAt;
};

/// A part of one key.
struct BackupPage {
    enum class Type { Hash, SortedSet, Stream };

    Type type = Type::Hash;
    std::string key; ///< Without the workspace's prefix.
    /// Field and value, member and score, or an entry's ID, field and value; and so on.
    std::vector<std::string> words;
};

/// Throws Error if the file cannot be written.
class BackupWriter {
public:
    BackupWriter(QIODevice& file, const BackupHeading& heading);

    void add(const BackupPage& page);
    void finish();

private:
    void write(const QJsonObject& line);

    QIODevice& file_;
    QCryptographicHash checksum_{QCryptographicHash::Sha256};
};

/// Throws BadInput for a file that is no backup, or is damaged or cut short. That may show only at its end.
class BackupReader {
public:
    explicit BackupReader(QIODevice& file);

    const BackupHeading& heading() const { return heading_; }
    std::optional<BackupPage> next();

private:
    QJsonObject readLine();

    QIODevice& file_;
    QCryptographicHash checksum_{QCryptographicHash::Sha256};
    std::int64_t line_ = 0;
    BackupHeading heading_;
};

} // namespace headgate
