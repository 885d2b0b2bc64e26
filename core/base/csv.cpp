#include "core/base/csv.h"

#include <QRegularExpression>
#include <QVariant>

namespace headgate {

QString csvLine(const QList<QJsonValue>& fields) {
    static const QRegularExpression startsFormula(
        R"(^(?!-\d+(\.\d+)?\z)[=+\-@\t\r])"); // Not a negative amount.
    static const QRegularExpression needsQuotes(R"([",;\r\n])");
    QStringList texts;
    for (const QJsonValue& value : fields) {
        QString text = value.toVariant().toString();
        if (value.isString() && text.contains(startsFormula)) {
            text.prepend('\'');
        }
        texts.append(text.contains(needsQuotes) ? '"' + text.replace('"', "\"\"") + '"' : text);
    }
    return texts.join(',') + "\r\n";
}

QByteArray csvFile(const QByteArray& lines) {
    return "\xEF\xBB\xBF" + lines; // Without this mark, Excel takes UTF-8 for a legacy encoding.
}

} // namespace headgate
