#pragma once

#include "core/policy/price.h"

#include <QDate>

namespace headgate {

/// What a provider billed for one model on one UTC day.
struct Billed {
    /// The kinds of token by which an export may tell its money apart.
    enum Part { Input, CachedInput, CacheWrite, Output, CacheWriteHour, Other };

    Usage tokens;
    Money usd;
    std::array<Money, Other + 1> usdByPart;
    std::int64_t rows = 0; ///< Of the file.

    Billed& operator+=(const Billed& other);
};

/// A provider's file, added up by day and model.
struct ProviderExport {
    std::string layout; ///< Such as "Anthropic's cost export".
    bool hasTokens = false;
    bool hasMoney = false;
    bool listsCalls = false; ///< So it may begin and end within a day.
    Money rounding;          ///< The most by which one row's amount may be off.
    QDate firstDay;
    QDate lastDay;
    /// The model is as the file names it, and empty where it names none.
    std::map<std::pair<QDate, std::string>, Billed> billed;
};

/// Reads Anthropic's or OpenAI's usage or cost export, or OpenRouter's activity, by the names of its columns.
/// Throws BadInput.
ProviderExport readProviderExport(std::string_view text);

/// The same from a file, whose name then comes before any complaint.
ProviderExport readProviderExportFile(const std::string& path);

} // namespace headgate
