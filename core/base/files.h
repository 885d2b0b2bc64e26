#pragma once

#include <QFileDevice>

#include <memory>
#include <string>

namespace headgate {

constexpr std::size_t largestDocument = std::size_t{16} << 20U;

/// The text of a file under resources/ that was compiled into the program.
std::string resourceText(const std::string& path);

/// The text of a file that the user named, where "-" is standard input: in UTF-8, without a byte order mark,
/// and with lines that end in LF. Throws BadInput.
std::string userFileText(const std::string& path, std::size_t mostBytes = largestDocument);

/// A file that the user named, which is replaced whole or not at all. A device or a pipe is written in place.
class SavedFile {
public:
    /// Throws BadInput if it cannot be opened.
    explicit SavedFile(const QString& path);

    /// From now on only its owner may read it.
    void makePrivate();

    QIODevice& device() { return *file_; }

    /// Writes the last bytes, and puts the file in its place. Throws Error.
    void commit(const QByteArray& rest = {});

private:
    std::unique_ptr<QFileDevice> file_;
};

} // namespace headgate
