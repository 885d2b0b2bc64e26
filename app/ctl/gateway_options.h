#pragma once

#include "app/ctl/command.h"
#include "core/relay/upstream.h"

#include <QString>

#include <map>

// What the commands that run or call a gateway have in common.
namespace headgate::ctl {

/// Each stream takes two descriptors, and the usual soft limit is 1,024.
void allowManyConnections();

std::string environment(const QString& name);

/// Adds --relay, whose values parseRelays() reads.
CLI::Option* declareRelays(CLI::App& command, std::vector<std::string>& relays);
std::map<std::string, ApiTarget> parseRelays(const std::vector<std::string>& texts);

std::string gatewayUrlOrUsual(const std::string& given);

} // namespace headgate::ctl
