#pragma once

#include <string>

namespace headgate {

/// Whom Anthropic's `metadata.user_id` names. Coding agents put an account, a device and a session in it, and
/// each session must not be a new user: it is the account, else the device. Empty if it names neither.
std::string userInMetadata(std::string_view userId);

} // namespace headgate
