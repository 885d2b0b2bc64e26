#pragma once

#include <initializer_list>
#include <string>

namespace headgate {

enum class LogFormat { Text, Json };
enum class Severity { Info, Warning, Error };

/// The log goes to standard error, a line for each event, as text unless this comes before the first.
void startLog(LogFormat format);

/// `event` is a name that programs can match, and `fields` hold what they would otherwise parse out of
/// `message`.
void logEvent(Severity severity, std::string_view event, std::string_view message,
              std::initializer_list<std::pair<std::string_view, std::string_view>> fields = {});

} // namespace headgate
