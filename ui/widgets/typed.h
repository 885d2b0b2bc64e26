#pragma once

#include "core/base/decimal.h"
#include "core/base/typed_number.h"
#include "core/policy/limit.h"

// Values as people type them in a form, and back. Reading throws BadInput.
namespace headgate::ui {

inline Fractions fractionsOf(Unit unit) {
    return unit == Unit::Usd ? Fractions::Possible : Fractions::Impossible;
}

inline Quantity typedAmount(Unit unit, const QString& typed) {
    return Quantity::parse(unit, plainNumber(typed, fractionsOf(unit)));
}

inline Money typedMoney(const QString& typed) {
    return Money::parse(plainNumber(typed, Fractions::Possible));
}

inline std::optional<Money> moneyIfAny(const QString& typed) {
    return typed.isEmpty() ? std::nullopt : std::optional(typedMoney(typed));
}

inline std::int64_t typedCount(const QString& typed) {
    return parseDecimal(plainNumber(typed, Fractions::Impossible), 0);
}

/// "80" and "80%" are 0.8.
inline double typedPercent(QString typed) {
    return parseFactor(decimalText(parseDecimal(plainNumber(typed.remove('%'), Fractions::Possible), 4), 6));
}

inline double typedShare(QString typed) {
    return parseShare(plainNumber(typed.remove('%'), Fractions::Possible) + '%');
}

inline Duration typedDuration(const QString& typed) {
    return parseDuration(typed.trimmed().replace(QLocale().decimalPoint(), ".").toStdString());
}

/// With commas between them.
inline std::vector<std::string> typedNames(const QString& typed) {
    std::vector<std::string> names;
    for (const QString& name : typed.split(',')) {
        if (!name.trimmed().isEmpty()) {
            names.push_back(name.trimmed().toStdString());
        }
    }
    return names;
}

inline QString editable(const Quantity& amount) {
    return localNumber(amount.decimal(), fractionsOf(amount.unit));
}

inline QString editable(Money amount) {
    return localNumber(amount.decimal(), Fractions::Possible);
}

inline QString editable(std::int64_t count) {
    return localNumber(std::to_string(count), Fractions::Impossible);
}

template <typename Value>
QString editableIfAny(const std::optional<Value>& value) {
    return value ? editable(*value) : QString();
}

inline QString editablePercent(double share) {
    return localNumber(decimalText(std::llround(share * 1e6), 4), Fractions::Possible);
}

} // namespace headgate::ui
