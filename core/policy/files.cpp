#include "core/policy/files.h"

#include "core/policy/yaml_node.h"

#include <QFile>
#include <QResource>

namespace headgate {
namespace {

constexpr qint64 bytesPerRead = 1 << 20;

} // namespace

std::string resourceText(const std::string& path) {
    return QResource(QString::fromStdString(":/" + path)).uncompressedData().toStdString();
}

std::string userFileText(const std::string& path) {
    QFile file(QString::fromStdString(path));
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly))) {
        throw BadInput("Cannot read it ({}); check the path.", file.errorString().toStdString());
    }
    // A pipe gives only what it has at the moment. A little too much is enough for the reader to refuse it.
    std::string text;
    for (QByteArray piece;
         text.size() <= YamlNode::largestDocument && !(piece = file.read(bytesPerRead)).isEmpty();) {
        text += piece.toStdString();
    }
    if (file.error() != QFile::NoError) {
        throw BadInput("Cannot read all of it ({}).", file.errorString().toStdString());
    }
    return text;
}

} // namespace headgate
