#pragma once

#include "core/store/described.h"

#include <bit>
#include <cmath>
#include <cstring>

// The encoding of the records that every call touches. Lua reads one with a single struct.unpack, into a
// table that it uses again, and so makes no garbage.
namespace headgate {

/// Numbers are doubles, as in Lua, and so exact up to 2^53. Text follows its length of three bytes.
enum class FlatType { Flag, Byte, Int32, Number, Text };

template <typename Value>
consteval FlatType flatTypeOf() {
    if constexpr (std::same_as<Value, bool>) {
        return FlatType::Flag;
    } else if constexpr (std::is_enum_v<Value> || std::same_as<Value, std::uint8_t>) {
        return FlatType::Byte;
    } else if constexpr (std::same_as<Value, QDate> || std::same_as<Value, std::int32_t>) {
        return FlatType::Int32;
    } else if constexpr (Countable<Value> || std::same_as<Value, double>) {
        return FlatType::Number;
    } else {
        return FlatType::Text;
    }
}

namespace flat {

static_assert(std::endian::native == std::endian::little);
constexpr std::size_t lengthBytes = 3;

template <typename Scalar>
void put(std::string& out, Scalar value, std::size_t size = sizeof(Scalar)) {
    out.append(std::bit_cast<std::array<char, sizeof(Scalar)>>(value).data(), size);
}

inline std::string_view take(std::string_view& in, std::size_t size) {
    if (in.size() < size) {
        throw DamagedRecord();
    }
    return std::exchange(in, in.substr(size)).substr(0, size);
}

template <typename Scalar>
Scalar get(std::string_view& in, std::size_t size = sizeof(Scalar)) {
    Scalar value{};
    const std::string_view bytes = take(in, size);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
}

inline std::int64_t getCount(std::string_view& in) {
    const auto number = get<double>(in);
    if (std::isnan(number) || std::abs(number) >= 0x1p62) {
        throw DamagedRecord();
    }
    return static_cast<std::int64_t>(number);
}

} // namespace flat

template <Record Value>
void appendFlat(std::string& out, const Value& record) {
    forEachField(record, [&out]<typename Field>(const Field& field) {
        constexpr FlatType type = flatTypeOf<Field>();
        if constexpr (type == FlatType::Flag || type == FlatType::Byte) {
            out += static_cast<char>(field);
        } else if constexpr (type == FlatType::Int32) {
            flat::put(out, static_cast<std::int32_t>(countOf(field)));
        } else if constexpr (std::same_as<Field, double>) {
            flat::put(out, field);
        } else if constexpr (type == FlatType::Number) {
            flat::put(out, static_cast<double>(countOf(field)));
        } else {
            flat::put(out, field.size(), flat::lengthBytes);
            out += field;
        }
    });
}

template <Record Value>
std::string flatten(const Value& record) {
    std::string out;
    appendFlat(out, record);
    return out;
}

/// Takes one record off the front of `in`. Throws DamagedRecord.
template <Record Value>
Value takeFlat(std::string_view& in) {
    Value record;
    forEachField(record, [&in]<typename Field>(Field& field) {
        constexpr FlatType type = flatTypeOf<Field>();
        if constexpr (type == FlatType::Flag || type == FlatType::Byte) {
            field = static_cast<Field>(flat::get<std::uint8_t>(in));
        } else if constexpr (type == FlatType::Int32) {
            field = fromCount<Field>(flat::get<std::int32_t>(in));
        } else if constexpr (std::same_as<Field, double>) {
            field = flat::get<double>(in);
        } else if constexpr (type == FlatType::Number) {
            field = fromCount<Field>(flat::getCount(in));
        } else {
            field = flat::take(in, flat::get<std::size_t>(in, flat::lengthBytes));
        }
    });
    return record;
}

template <Record Value>
Value unflatten(std::string_view bytes) {
    auto record = takeFlat<Value>(bytes);
    if (!bytes.empty()) {
        throw DamagedRecord();
    }
    return record;
}

} // namespace headgate
