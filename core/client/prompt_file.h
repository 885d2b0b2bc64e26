#pragma once

#include "core/client/prompt_rows.h"

namespace headgate {

/// Reads a CSV, JSONL or text file, by its ending. Throws BadInput, with the file, the line and the cause.
Prompts readPromptFile(const QString& path, const ChatPrompt& defaults);

Prompts repeatPrompt(const std::string& prompt, std::int64_t times, const ChatPrompt& defaults);

} // namespace headgate
