#include "core/policy/files.h"

#include "core/policy/yaml_node.h"

#include <QFile>
#include <QResource>

namespace headgate {

std::string resourceText(const std::string& path) {
    return QResource(QString::fromStdString(":/" + path)).uncompressedData().toStdString();
}

std::string userFileText(const std::string& path) {
    QFile file(QString::fromStdString(path));
    if (!(path == "-" ? file.open(stdin, QIODevice::ReadOnly) : file.open(QIODevice::ReadOnly))) {
        throw BadInput("Cannot read it ({}); check the path.", file.errorString().toStdString());
    }
    // One byte too many is enough for the reader to refuse it.
    return file.read(YamlNode::largestDocument + 1).toStdString();
}

} // namespace headgate
