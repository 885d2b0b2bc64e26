#include "core/base/typed_number.h"

#include "core/base/error.h"

#include <QRegularExpression>

namespace headgate {

std::string plainNumber(const QString& typed, Fractions fractions, const QLocale& locale) {
    static const QRegularExpression currency(R"(^\s*(US)?\$\s*|\s*(\$|USD)\s*$)",
                                             QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression grouped(
        R"(^[1-9](?:\d*|\d{0,2},\d{3}|\d*(?:,\d{2,3})+,\d{3})(\.\d*)?\s*[kKM]?$)");
    static const QRegularExpression onePoint(R"(^[1-9]\d{0,2}\.\d{3}\s*([kKM]?)$)");
    QString number;
    for (const char32_t each : typed.trimmed().remove(currency).toUcs4()) {
        number +=
            QChar::isDigit(each) ? QString::number(QChar::digitValue(each)) : QString::fromUcs4(&each, 1);
    }
    number.replace(u'’', '\'').replace('m', 'M');
    if (locale.groupSeparator() != "." && locale.groupSeparator() != ",") {
        number.remove(locale.groupSeparator());
    }
    QString inEnglish = number;
    if (locale.decimalPoint() != ".") {
        if (const auto match = onePoint.match(number);
            match.hasMatch() && (fractions == Fractions::Possible || match.capturedLength(1) > 0)) {
            throw BadInput("'{}' can be read in two ways; leave out the point between thousands, or write "
                           "decimals after '{}'.",
                           typed.toStdString(), locale.decimalPoint().toStdString());
        }
        inEnglish.replace('.', '\n').replace(locale.decimalPoint(), ".").replace('\n', ',');
    }
    if (grouped.match(inEnglish).hasMatch()) {
        return inEnglish.remove(',').toStdString();
    }
    // A point that cannot part thousands is a decimal mark in any locale.
    return (inEnglish.contains(',') ? number : inEnglish).toStdString();
}

QString localNumber(const std::string& plain, Fractions fractions, const QLocale& locale) {
    const QString number = QString::fromStdString(plain);
    return fractions == Fractions::Impossible ? locale.toString(number.toLongLong())
                                              : QString(number).replace('.', locale.decimalPoint());
}

} // namespace headgate
