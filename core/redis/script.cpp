#include "core/redis/script.h"

#include <QCryptographicHash>

namespace headgate {

Script::Script(std::string program)
    : source(std::move(program)),
      sha1(QCryptographicHash::hash(source, QCryptographicHash::Sha1).toHex().toStdString()),
      readOnly(source.find("no-writes") < source.find('\n')) {}

} // namespace headgate
