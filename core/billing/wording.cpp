#include "core/billing/wording.h"

#include "core/base/decimal.h"

#include <QLocale>

namespace headgate {

Money toCents(Money amount) {
    const std::int64_t half = amount < Money() ? -nanosPerCent / 2 : nanosPerCent / 2;
    return Money::fromNanos((amount.nanos() + half) / nanosPerCent * nanosPerCent);
}

std::string centsText(Money amount) {
    const std::int64_t cents = toCents(amount).nanos() / nanosPerCent;
    return (cents < 0 ? "-$" : "$") + groupThousands(decimalText(std::abs(cents), 2, 2));
}

std::string daysText(QDate first, QDate last) {
    const auto written = [](QDate day, const char* format) {
        return QLocale::c().toString(day, format).toStdString();
    };
    const std::string end = written(last, "d MMMM yyyy");
    if (first.year() != last.year()) {
        return written(first, "d MMMM yyyy") + " to " + end;
    }
    return first == last ? end
                         : written(first, first.month() == last.month() ? "d" : "d MMMM") + " to " + end;
}

} // namespace headgate
