#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace headgate {

struct ReportField {
    /// Empty text stands for no value.
    using Value = std::variant<std::string, std::int64_t>;

    std::string_view name;
    Value value;
};

/// A flat row of a report. It costs a fraction of a QJsonObject, and some reports have 300,000.
using ReportRow = std::vector<ReportField>;

} // namespace headgate
