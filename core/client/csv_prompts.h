#pragma once

#include "core/client/prompt_rows.h"

namespace headgate {

/// Reads a table whose header has a column "prompt". Lines end in LF. Throws BadInput.
void readCsvPrompts(std::string_view text, PromptCollector& collector);

/// Whether its first line is such a header, with tabs: what a spreadsheet saves as "text".
bool isTabbedTable(std::string_view text);

} // namespace headgate
