#include "core/migration/old_fields.h"

#include "core/store/packed.h"

#include <msgpuck.h>

#include <cmath>

namespace headgate {

OldFields::OldFields(std::string_view packed) : OldFields(std::to_address(packed.begin()), 1) {
    if (Unpacker::sequence(packed).left() != 1 || !nextIsArray()) {
        throw DamagedRecord();
    }
    *this = array();
}

bool OldFields::nextIsArray() const {
    return !atEnd() && mp_typeof(*at_) == MP_ARRAY;
}

bool OldFields::nextIsText() const {
    return !atEnd() && mp_typeof(*at_) == MP_STR;
}

OldFields& OldFields::skip(std::size_t count) {
    for (; count > 0 && !atEnd(); --count, --left_) {
        mp_next(&at_);
    }
    return *this;
}

bool OldFields::skipIfAbsent() {
    const char* peek = at_;
    const bool isAbsent = atEnd() || (mp_typeof(*at_) == MP_BOOL && !mp_decode_bool(&peek));
    skip(isAbsent ? 1 : 0);
    return isAbsent;
}

OldFields OldFields::array() {
    if (skipIfAbsent()) {
        return {nullptr, 0};
    }
    const bool isArray = nextIsArray();
    if (!isArray && mp_typeof(*at_) != MP_MAP) {
        throw DamagedRecord();
    }
    const char* first = at_;
    const std::size_t count = isArray ? mp_decode_array(&first) : std::size_t{2} * mp_decode_map(&first);
    skip();
    return {first, count};
}

std::int64_t OldFields::number() {
    if (const mp_type type = mp_typeof(*at_); type == MP_UINT || type == MP_INT) {
        --left_;
        return type == MP_INT ? mp_decode_int(&at_) : static_cast<std::int64_t>(mp_decode_uint(&at_));
    }
    const auto real = next<double>();
    if (!(std::abs(real) < 0x1p62)) {
        throw DamagedRecord();
    }
    return std::llround(real);
}

// Lua writes a number as an integer if it is whole, and else in the fewest bytes that keep it.
OldFields& OldFields::operator>>(double& value) {
    if (skipIfAbsent()) {
        return *this;
    }
    if (const mp_type type = mp_typeof(*at_); type == MP_UINT || type == MP_INT) {
        value = static_cast<double>(number());
    } else if (type == MP_FLOAT || type == MP_DOUBLE) {
        --left_;
        value = type == MP_FLOAT ? static_cast<double>(mp_decode_float(&at_)) : mp_decode_double(&at_);
    } else {
        throw DamagedRecord();
    }
    return *this;
}

OldFields& OldFields::operator>>(std::string& value) {
    if (skipIfAbsent()) {
        return *this;
    }
    if (!nextIsText()) {
        throw DamagedRecord();
    }
    --left_;
    std::uint32_t size = 0;
    const char* text = mp_decode_str(&at_, &size);
    value.assign(text, size);
    return *this;
}

OldFields& OldFields::operator>>(bool& value) {
    value = !skipIfAbsent();
    return skip(value ? 1 : 0);
}

OldFields& OldFields::operator>>(QDate& value) {
    if (!skipIfAbsent()) {
        value = QDate::fromString(QString::fromStdString(next<std::string>()), Qt::ISODate);
    }
    return *this;
}

} // namespace headgate
