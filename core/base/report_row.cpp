#include "core/base/report_row.h"

#include "core/base/words.h"
#include <QJsonArray>
#include <QVariant>
#include <algorithm>

namespace headgate {

const ReportField::Value& valueIn(const ReportRow& row, std::string_view name) {
    static const ReportField::Value none;
    const auto field = std::ranges::find(row, name, &ReportField::name);
    return field == row.end() ? none : field->value;
}

std::string plainText(const ReportField::Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        return *text;
    }
    if (const auto* list = std::get_if<std::vector<std::string>>(&value)) {
        return joined(*list);
    }
    const auto* count = std::get_if<std::int64_t>(&value);
    return count != nullptr ? std::to_string(*count)
                            : toJsonValue(value).toVariant().toString().toStdString();
}

QJsonValue toJsonValue(const ReportField::Value& value) {
    struct Converter {
        QJsonValue operator()(const std::string& text) const {
            return text.empty() ? QJsonValue() : QString::fromStdString(text);
        }
        QJsonValue operator()(const ReportField::NeverNull& given) const {
            return QString::fromStdString(given.text);
        }
        QJsonValue operator()(std::int64_t count) const { return static_cast<qint64>(count); }
        QJsonValue operator()(double figure) const { return figure; }
        QJsonValue operator()(bool flag) const { return flag; }
        QJsonValue operator()(const std::vector<std::string>& texts) const {
            QJsonArray list;
            for (const std::string& text : texts) {
                list.append(QString::fromStdString(text));
            }
            return list;
        }
    };
    return std::visit(Converter(), value);
}

} // namespace headgate
