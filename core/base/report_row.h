#pragma once

#include <QJsonValue>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace headgate {

struct ReportField {
    /// Text that JSON has as "" when it is empty.
    struct NeverNull {
        std::string text;
    };

    /// An empty string stands for no value.
    using Value = std::variant<std::string, std::int64_t, double, bool, NeverNull, std::vector<std::string>>;

    std::string_view name;
    Value value;
};

/// A flat row of a report. A row costs a fraction of a QJsonObject, and some reports have 300,000.
using ReportRow = std::vector<ReportField>;

/// No value, if the row has no such field.
const ReportField::Value& valueIn(const ReportRow& row, std::string_view name);

/// As a table's cell shows it.
std::string plainText(const ReportField::Value& value);
QJsonValue toJsonValue(const ReportField::Value& value);

} // namespace headgate
