#pragma once

#include <simdjson.h>

namespace headgate {

/// Parses with this thread's parser, so the result is valid only until the thread's next call: never keep
/// it across a co_await.
simdjson::simdjson_result<simdjson::dom::element> parseJson(std::string_view text);

} // namespace headgate
