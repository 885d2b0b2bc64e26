#include "tests/support/certificates.h"

#include "core/base/error.h"
#include "tests/support/program.h"

namespace headgate::test {

void Certificates::certify(const QString& name, const QString& alternativeName, bool selfSigned) {
    QStringList arguments = QString("req -x509 -newkey rsa:2048 -nodes -days 2").split(' ');
    arguments += QStringList{"-subj", "/CN=" + name,          "-keyout", filePath(name + ".key"),
                             "-out",  filePath(name + ".pem")};
    if (!alternativeName.isEmpty()) {
        arguments += QStringList{"-addext", "subjectAltName=" + alternativeName};
    }
    if (!selfSigned) {
        arguments += QStringList{"-CA", filePath("authority.pem"), "-CAkey", filePath("authority.key")};
    }
    if (const Finished made = Program("openssl", arguments).finish(); made.status != 0) {
        throw Error("{}", made.err.toStdString());
    }
}

} // namespace headgate::test
