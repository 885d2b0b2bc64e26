#pragma once

#include "core/base/error.h"
#include "core/base/money.h"
#include "core/base/time.h"

#include <QTest>

namespace QTest {

template <>
inline char* toString(const std::string& text) {
    return qstrdup(text.c_str());
}

template <>
inline char* toString(const headgate::Money& money) {
    return toString(money.text());
}

template <>
inline char* toString(const headgate::Duration& duration) {
    return toString(std::to_string(duration.count()) + " us");
}

} // namespace QTest

namespace headgate::test {

inline Money usd(std::string_view decimal) {
    return Money::parse(decimal);
}

/// The message of the `Failure` that `action` throws; empty if it throws none.
template <typename Failure = Error, typename Action>
std::string failureOf(Action action) {
    try {
        action();
    } catch (const Failure& failure) {
        return failure.what();
    }
    return {};
}

inline QString asQString(const QString& text) {
    return text;
}
inline QString asQString(const std::string& text) {
    return QString::fromStdString(text);
}
inline QString asQString(const char* text) {
    return text;
}

} // namespace headgate::test

#define CHECK_CONTAINS(text, part)                                                                           \
    do {                                                                                                     \
        const QString whole = headgate::test::asQString(text);                                               \
        QVERIFY2(whole.contains(headgate::test::asQString(part)), qPrintable("It is: " + whole));            \
    } while (false)
