#pragma once

#include "core/base/report_row.h"

#include <optional>
#include <span>

namespace headgate {

/// `text` as a JSON string, quotes included.
std::string jsonString(std::string_view text);

std::string jsonObject(const ReportRow& row);

struct JsonField {
    std::string_view name;
    std::optional<std::string> value; ///< As JSON. Without one, the field is removed.
};

/// A valid JSON object with some fields set, and every other field kept byte for byte. Large fields are not
/// copied, so the original must outlive the edit.
class EditedJson {
public:
    /// If `only` has names, any other field of the original is dropped.
    EditedJson(const std::string& object, const std::vector<JsonField>& fields,
               std::span<const std::string_view> only = {});

    std::vector<std::string_view> pieces() const;
    std::string text() const;

private:
    struct Borrowed {
        std::size_t position = 0; ///< Where in `own_` the text belongs.
        std::string_view text;
    };

    std::string own_ = "{";
    std::vector<Borrowed> borrowed_;
};

/// The text of such an edit.
std::string withFields(const std::string& object, const std::vector<JsonField>& fields);

} // namespace headgate
