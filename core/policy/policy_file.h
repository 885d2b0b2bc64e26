#pragma once

#include "core/policy/policy.h"

namespace headgate {

class YamlNode;

struct PolicyFile {
    Policy policy;
    /// The version that its author started from, if the file says so.
    std::optional<PolicyVersion> baseVersion;
};

/// Reads and checks a policy in YAML or JSON. Throws BadInput, with the line where there is one.
PolicyFile readPolicy(const std::string& document);
PolicyFile readPolicyTree(const YamlNode& root);

/// YAML that readPolicy reads back to an equal policy. Fields at their defaults are left out.
std::string writePolicy(const Policy& policy, std::optional<PolicyVersion> baseVersion = {});

/// The same as a parsed document, without its text.
YamlNode writePolicyAsTree(const Policy& policy);

/// The same as JSON, in which money is text, so that it stays exact.
std::string writePolicyAsJson(const Policy& policy, std::optional<PolicyVersion> baseVersion = {});

/// Only the field `models` of such YAML.
std::string writeModels(const Named<Model>& models);

/// The limits of a client key, which are stored with the key. None of them can name a model.
std::string writeKeyLimits(const Limits& limits);
Limits readKeyLimits(const std::string& document);

/// What readPolicy would object to in a policy that was built in memory, but for the size of its file; empty
/// if nothing.
std::string findPolicyFault(const Policy& policy);
std::string findFaultIn(const std::string& document);

/// The commented YAML that a new workspace starts from.
std::string starterPolicyText();

} // namespace headgate
