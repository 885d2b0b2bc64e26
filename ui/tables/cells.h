#pragma once

#include "ui/tables/row_model.h"
#include "ui/widgets/format.h"
#include <QLocale>

// Cells that are rounded to be read, and exact in a tool tip and an export.
namespace headgate::ui {

inline Cell unknownCell() {
    return {Format::unknown(), QJsonValue()};
}

inline Cell nameCell(const std::string& name) {
    return name.empty() ? unknownCell() : Cell{text(name)};
}

inline Cell countCell(std::int64_t count) {
    return {Format::count(count), static_cast<qint64>(count), Tone::Plain,
            QLocale().toString(static_cast<qint64>(count))};
}

inline Cell moneyCell(Money amount) {
    return {Format::money(amount), text(amount.decimal()), Tone::Plain, Format::exactMoney(amount)};
}

/// In milliseconds, when exported.
inline Cell durationCell(Duration span) {
    return {Format::duration(span), static_cast<qint64>(toMilliseconds(span))};
}

inline Cell toned(Cell cell, Tone tone) {
    cell.tone = tone;
    return cell;
}

} // namespace headgate::ui
