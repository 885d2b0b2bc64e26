#include "core/store/client_key.h"

#include "core/net/digest.h"

#include <QRandomGenerator>
#include <fmt/core.h>

namespace headgate {
namespace {

constexpr std::size_t keyIdLength = 12;

} // namespace

std::string newSecret() {
    QRandomGenerator& random = *QRandomGenerator::system();
    return fmt::format("hg-{:016x}{:016x}{:016x}", random.generate64(), random.generate64(),
                       random.generate64());
}

// A key is 192 random bits, so a fast hash without salt cannot be searched.
std::string hashOfSecret(std::string_view secret) {
    return sha256Hex(secret);
}

std::string keyIdOf(const std::string& hash) {
    return hash.substr(0, keyIdLength);
}

} // namespace headgate
