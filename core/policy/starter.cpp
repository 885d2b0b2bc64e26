#include "core/base/files.h"
#include "core/base/yaml_node.h"
#include "core/policy/catalogue.h"
#include "core/policy/policy_file.h"

namespace headgate {

// The resource gives each model only its name, and any aliases that the catalogue lacks. Its paragraph of
// models is replaced with the catalogue's prices and sizes.
std::string starterPolicyText() {
    std::string text = resourceText("starter-policy.yaml");
    Policy priced;
    for (const auto& [name, aliases] : YamlNode::parse(text).require("models", "The starter").entries()) {
        Model& model = priced.models[Catalogue::builtIn().addTo(priced, name)];
        for (const YamlNode& alias : aliases.items()) {
            model.aliases.push_back(alias.text());
        }
    }
    const std::size_t start = text.find("\nmodels:\n") + 1;
    return text.replace(start, text.find("\n\n", start) - start, writeModels(priced.models));
}

} // namespace headgate
