#pragma once

#include "core/base/money.h"
#include "core/base/time.h"

#include <QDate>
#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>

#include "core/base/error.h"
#include <optional>
#include <vector>

// A record is a struct whose fields are listed with BOOST_DESCRIBE_STRUCT. Its encodings in C++ and in Lua
// all follow from that list.
namespace headgate {

template <typename Value>
concept Record = boost::describe::has_describe_members<Value>::value;

/// Those of its base come first.
template <Record Value>
using FieldsOf =
    boost::describe::describe_members<Value, boost::describe::mod_public | boost::describe::mod_inherited>;

template <Record Value>
constexpr std::size_t fieldCount = boost::mp11::mp_size<FieldsOf<Value>>::value;

template <typename Value, typename Visitor>
void forEachField(Value& record, Visitor visit) {
    [&]<template <typename...> typename List, typename... Fields>(List<Fields...>) {
        (visit(record.*Fields::pointer), ...);
    }(FieldsOf<std::remove_const_t<Value>>());
}

template <typename>
constexpr bool isOptional = false;
template <typename Value>
constexpr bool isOptional<std::optional<Value>> = true;

template <typename>
constexpr bool isVector = false;
template <typename Value>
constexpr bool isVector<std::vector<Value>> = true;

/// Redis has money in nano-dollars, times in microseconds, and days as Julian numbers.
inline std::int64_t countOf(std::int64_t value) {
    return value;
}
inline std::int64_t countOf(Money value) {
    return value.nanos();
}
inline std::int64_t countOf(Duration value) {
    return value.count();
}
inline std::int64_t countOf(Instant value) {
    return value.time_since_epoch().count();
}
inline std::int64_t countOf(QDate value) {
    return value.isValid() ? value.toJulianDay() : 0;
}
template <typename Enum>
    requires std::is_enum_v<Enum>
std::int64_t countOf(Enum value) {
    return static_cast<std::int64_t>(value);
}

template <typename Value>
concept Countable =
    !std::same_as<Value, bool> && !std::floating_point<Value> && requires(Value value) { countOf(value); };

template <Countable Value>
Value fromCount(std::int64_t count) {
    if constexpr (std::same_as<Value, Money>) {
        return Money::fromNanos(count);
    } else if constexpr (std::same_as<Value, Instant>) {
        return Instant(Duration(count));
    } else if constexpr (std::same_as<Value, QDate>) {
        return count == 0 ? QDate() : QDate::fromJulianDay(count);
    } else {
        return static_cast<Value>(count);
    }
}

class DamagedRecord : public Error {
public:
    DamagedRecord()
        : Error("A record in Redis is damaged, or was not written by Headgate; run 'headgatectl doctor'.") {}
};

} // namespace headgate
