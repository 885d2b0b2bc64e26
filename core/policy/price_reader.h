#pragma once

#include "core/base/yaml_node.h"
#include "core/policy/price.h"

// What a policy and the catalogue write alike.
namespace headgate {

TokenCount parseTokens(const std::string& text);
Fees readFees(const YamlNode& node);
Price readPrice(const YamlNode& node);

} // namespace headgate
