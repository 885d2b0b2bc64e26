#include "core/store/packed.h"

#include "core/base/error.h"

#include <msgpuck.h>

#include <array>

namespace headgate {
namespace {

template <typename Encoder, typename Value>
void append(std::string& bytes, Encoder encode, Value value) {
    std::array<char, 9> header{};
    bytes.append(header.data(), encode(header.data(), value));
}

void expect(bool condition) {
    if (!condition) {
        throw Error(
            "A record in Redis is damaged, or was not written by Headgate; choose another workspace.");
    }
}

} // namespace

Packer& Packer::array(std::size_t size) {
    append(bytes_, mp_encode_array, static_cast<std::uint32_t>(size));
    return *this;
}

Packer& Packer::raw(std::string_view packed) {
    bytes_ += packed;
    return *this;
}

Packer& Packer::operator<<(std::int64_t value) {
    if (value < 0) {
        append(bytes_, mp_encode_int, value);
    } else {
        append(bytes_, mp_encode_uint, static_cast<std::uint64_t>(value));
    }
    return *this;
}

Packer& Packer::operator<<(std::string_view value) {
    append(bytes_, mp_encode_strl, static_cast<std::uint32_t>(value.size()));
    return raw(value);
}

Packer& Packer::flag(bool value) {
    append(bytes_, mp_encode_bool, value);
    return *this;
}

Unpacker::Unpacker(std::string_view packedArray) : at_(packedArray.data()) {
    const char* end = at_;
    expect(!packedArray.empty() && mp_check(&end, at_ + packedArray.size()) == 0 &&
           mp_typeof(*at_) == MP_ARRAY);
    left_ = mp_decode_array(&at_);
}

std::string_view Unpacker::raw() {
    expect(!atEnd());
    --left_;
    const char* start = at_;
    mp_next(&at_);
    return {start, at_};
}

Unpacker& Unpacker::skip(std::size_t items) {
    for (; items > 0 && !atEnd(); --items) {
        raw();
    }
    return *this;
}

Unpacker Unpacker::array() {
    Unpacker items;
    if (!atEnd()) {
        items.at_ = raw().data();
        expect(mp_typeof(*items.at_) == MP_ARRAY);
        items.left_ = mp_decode_array(&items.at_);
    }
    return items;
}

Unpacker& Unpacker::operator>>(std::int64_t& value) {
    value = 0;
    if (!atEnd()) {
        --left_;
        const mp_type type = mp_typeof(*at_);
        expect(type == MP_UINT || type == MP_INT);
        value = type == MP_INT ? mp_decode_int(&at_) : static_cast<std::int64_t>(mp_decode_uint(&at_));
    }
    return *this;
}

Unpacker& Unpacker::operator>>(std::string& value) {
    value.clear();
    if (!atEnd()) {
        --left_;
        expect(mp_typeof(*at_) == MP_STR);
        std::uint32_t size = 0;
        const char* text = mp_decode_str(&at_, &size);
        value.assign(text, size);
    }
    return *this;
}

Unpacker& Unpacker::operator>>(bool& value) {
    value = !skipIfAbsent();
    if (value) {
        expect(mp_typeof(raw().front()) == MP_BOOL);
    }
    return *this;
}

bool Unpacker::skipIfAbsent() {
    if (atEnd()) {
        return true;
    }
    const char* peek = at_;
    const bool absent = mp_typeof(*at_) == MP_BOOL && !mp_decode_bool(&peek);
    if (absent) {
        raw();
    }
    return absent;
}

} // namespace headgate
