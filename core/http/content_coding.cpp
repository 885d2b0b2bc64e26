#include "core/http/content_coding.h"

#include "core/http/http.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/zstd.hpp>
#include <boost/iostreams/filtering_streambuf.hpp>

namespace headgate {

std::string decodedBody(std::string body, std::string_view coding, std::size_t largest,
                        const std::function<void(std::size_t)>& onGrowth) {
    namespace io = boost::iostreams;
    constexpr std::streamsize pieceSize = 64 << 10;
    const auto is = [coding](std::string_view name) {
        return boost::iequals(coding, name, std::locale::classic());
    };
    if (coding.empty() || is("identity")) {
        return body;
    }
    io::filtering_istreambuf decoder;
    if (is("gzip") || is("x-gzip")) {
        decoder.push(io::gzip_decompressor(), pieceSize);
    } else if (is("deflate")) {
        decoder.push(io::zlib_decompressor(), pieceSize);
    } else if (is("zstd")) {
        decoder.push(io::zstd_decompressor(), pieceSize);
    } else {
        throw BadHttp(415, "its Content-Encoding is not gzip, deflate or zstd");
    }
    decoder.push(io::array_source(body.data(), body.size()));

    std::string decoded;
    std::string piece(pieceSize, '\0');
    try {
        while (const std::streamsize count = decoder.sgetn(piece.data(), pieceSize)) {
            decoded.append(piece, 0, static_cast<std::size_t>(count));
            if (decoded.size() > largest) {
                throw BadHttp(413, fmt::format("unpacked, its body is longer than {} MiB", largest >> 20U));
            }
            onGrowth(decoded.size());
        }
    } catch (const std::ios_base::failure&) {
        throw BadHttp(400, "its body is not what its Content-Encoding says");
    }
    return decoded;
}

} // namespace headgate
