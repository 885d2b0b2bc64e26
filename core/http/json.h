#pragma once

#include "core/base/report_row.h"

#include <optional>

namespace headgate {

/// `text` as a JSON string, quotes included.
std::string jsonString(std::string_view text);

std::string jsonObject(const ReportRow& row);

struct JsonField {
    std::string_view name;
    std::optional<std::string> value; ///< As JSON. Without one, the field is removed.
};

/// Sets fields of a valid JSON object, and keeps every other field byte for byte.
std::string withFields(const std::string& object, const std::vector<JsonField>& fields);

} // namespace headgate
