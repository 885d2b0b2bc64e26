#pragma once

#include "core/policy/price.h"
#include "core/relay/json_parser.h"

namespace headgate {

/// Reads a `usage` object of any dialect; nothing if it makes no sense. Anthropic's streams repeat only the
/// counts that have changed since an `earlier` report.
std::optional<Usage> usageIn(const JsonFound& usage, const std::optional<Usage>& earlier = {});

/// Embeddings have no output, and some relays give only a total.
std::optional<Usage> embeddingUsageIn(const JsonFound& usage);

} // namespace headgate
