#pragma once

#include "core/base/error.h"

#include <QFile>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

namespace headgate::test {

/// Files that go when the test ends.
class ScratchFolder {
public:
    QString path(const QString& name) const { return folder_.filePath(name); }

    /// Returns its path.
    QString write(const QString& name, const QByteArray& bytes) const {
        if (QFile file(path(name)); !file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size()) {
            throw Error("Cannot write {}.", name.toStdString());
        }
        return path(name);
    }

    /// Empty if there is no such file.
    QByteArray read(const QString& name) const {
        QFile file(path(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    }

    /// One field of each line of JSON.
    QStringList column(const QString& name, const QString& field) const {
        QStringList values;
        for (const QByteArray& line : read(name).split('\n')) {
            if (!line.isEmpty()) {
                values.append(QJsonDocument::fromJson(line)[field].toString());
            }
        }
        return values;
    }

private:
    QTemporaryDir folder_;
};

/// "p1\np2\n…".
inline QByteArray numberedPrompts(int count) {
    QByteArray lines;
    for (int number = 1; number <= count; ++number) {
        lines += 'p' + QByteArray::number(number) + '\n';
    }
    return lines;
}

} // namespace headgate::test
