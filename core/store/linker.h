#pragma once

#include "core/redis/script.h"

namespace headgate {

/// A program of resources/lua/scripts, joined with the modules and the parts of the schema that it names.
/// Throws Error for a name that there is not.
Script linkScript(const std::string& name);

} // namespace headgate
