#include "core/store/packed.h"

#include <msgpuck.h>

namespace headgate {
namespace {

constexpr std::size_t longestHeader = 9;
constexpr std::size_t firstRoom = 240;

void expect(bool condition) {
    if (!condition) {
        throw DamagedRecord();
    }
}

/// Goes past one value, if it is whole. mp_check alone would pass a damaged size that overflows its count.
void skipWhole(const char*& at, const char* end) {
    for (std::ptrdiff_t due = 1; due > 0; --due) {
        expect(due <= end - at);
        if (mp_typeof(*at) == MP_ARRAY) {
            expect(mp_check_array(at, end) <= 0);
            due += mp_decode_array(&at);
        } else if (mp_typeof(*at) == MP_MAP) {
            expect(mp_check_map(at, end) <= 0);
            due += 2 * std::ptrdiff_t{mp_decode_map(&at)};
        } else {
            expect(mp_check(&at, end) == 0);
        }
    }
}

} // namespace

char* Packer::room(std::size_t bytes) {
    if (size_ + bytes > bytes_.size()) {
        bytes_.resize(std::max({size_ + bytes, 2 * bytes_.size(), firstRoom}));
    }
    return bytes_.data() + size_;
}

std::string Packer::take() {
    bytes_.resize(std::exchange(size_, 0));
    return std::move(bytes_);
}

Packer& Packer::array(std::size_t size) {
    char* start = room(longestHeader);
    size_ += static_cast<std::size_t>(mp_encode_array(start, static_cast<std::uint32_t>(size)) - start);
    return *this;
}

Packer& Packer::raw(std::string_view packed) {
    size_ += packed.copy(room(packed.size()), packed.size());
    return *this;
}

Packer& Packer::number(std::int64_t value) {
    char* start = room(longestHeader);
    const char* end =
        value < 0 ? mp_encode_int(start, value) : mp_encode_uint(start, static_cast<std::uint64_t>(value));
    size_ += static_cast<std::size_t>(end - start);
    return *this;
}

Packer& Packer::operator<<(std::string_view value) {
    char* start = room(longestHeader + value.size());
    size_ +=
        static_cast<std::size_t>(mp_encode_strl(start, static_cast<std::uint32_t>(value.size())) - start);
    return raw(value);
}

Packer& Packer::flag(bool value) {
    mp_encode_bool(room(1), value);
    ++size_;
    return *this;
}

Unpacker Unpacker::sequence(std::string_view packed) {
    std::size_t count = 0;
    const char* const end = packed.data() + packed.size();
    for (const char* at = packed.data(); at != end; ++count) {
        skipWhole(at, end);
    }
    return {std::to_address(packed.begin()), count};
}

std::string_view Unpacker::raw() {
    expect(!atEnd());
    --left_;
    const char* start = at_;
    mp_next(&at_);
    return {start, at_};
}

Unpacker Unpacker::array() {
    Unpacker items(at_, 1);
    raw();
    items.enterArray();
    return items;
}

std::size_t Unpacker::enterArray() {
    expect(!atEnd() && mp_typeof(*at_) == MP_ARRAY);
    return std::exchange(left_, mp_decode_array(&at_)) - 1;
}

Unpacker& Unpacker::leaveArray(std::size_t after) {
    while (!atEnd()) {
        raw();
    }
    left_ = after;
    return *this;
}

std::int64_t Unpacker::number() {
    expect(!atEnd());
    --left_;
    const mp_type type = mp_typeof(*at_);
    expect(type == MP_UINT || type == MP_INT);
    return type == MP_INT ? mp_decode_int(&at_) : static_cast<std::int64_t>(mp_decode_uint(&at_));
}

Unpacker& Unpacker::operator>>(std::string_view& value) {
    expect(!atEnd() && mp_typeof(*at_) == MP_STR);
    --left_;
    std::uint32_t size = 0;
    const char* text = mp_decode_str(&at_, &size);
    value = {text, size};
    return *this;
}

Unpacker& Unpacker::operator>>(bool& value) {
    expect(!atEnd() && mp_typeof(*at_) == MP_BOOL);
    --left_;
    value = mp_decode_bool(&at_);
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
