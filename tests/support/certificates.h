#pragma once

#include <QTemporaryDir>

namespace headgate::test {

/// A folder with a private authority, "authority.pem", and the certificates that are made in it.
class Certificates : public QTemporaryDir {
public:
    Certificates() { certify("authority", {}, true); }

    /// Makes NAME.key and NAME.pem, signed by the authority or else by itself. Throws Error if that fails.
    void certify(const QString& name, const QString& alternativeName = {}, bool selfSigned = false);
};

} // namespace headgate::test
