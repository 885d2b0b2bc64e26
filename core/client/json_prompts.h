#pragma once

#include "core/client/prompt_rows.h"

namespace headgate {

/// Reads one line of JSONL: an object with "prompt" or "messages", or a line of an OpenAI batch. Throws
/// BadInput.
GivenRow readJsonPrompt(std::string_view line, PromptCollector& collector);

} // namespace headgate
