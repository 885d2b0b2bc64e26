#include "core/net/digest.h"

#include <array>
#include <new>
#include <openssl/evp.h>
#include <openssl/sha.h>

namespace headgate {

// OpenSSL uses the processor's SHA instructions, and Qt 6.4 does not. Fetching the algorithm takes longer
// than hashing a key, so that is done once.
std::string sha256Hex(std::string_view bytes) {
    static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, algorithm, nullptr) != 1) {
        throw std::bad_alloc();
    }
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex(2 * digest.size(), '0');
    for (auto next = hex.begin(); const unsigned byte : digest) {
        *next++ = digits[byte >> 4U];
        *next++ = digits[byte & 0xFU];
    }
    return hex;
}

} // namespace headgate
