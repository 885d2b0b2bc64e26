#pragma once

#include "app/ctl/commands.h"
#include "core/relay/upstream.h"

#include <QString>

#include <map>

// What the commands that run or call a gateway have in common.
namespace headgate::ctl {

/// Each stream takes two descriptors, and the usual soft limit is 1,024.
void allowManyConnections();

std::string environment(const QString& name);
std::map<std::string, ApiTarget> relaysOf(const Arguments& arguments);
std::string gatewayUrlOf(const Arguments& arguments);

} // namespace headgate::ctl
