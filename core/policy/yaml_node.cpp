#include "core/policy/yaml_node.h"

#include "core/policy/yaml_documents.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <future>
#include <set>

namespace headgate {
namespace {

constexpr std::size_t bytesChargedPerNode = 8;

// The parser takes some 600 bytes for each value, and has no limit of its own.
constexpr std::ptrdiff_t mostValues = 1'000'000;

// What may be read of a document with its aliases written out. One without any needs less than half of it.
std::size_t allowanceFor(const std::string& document) {
    return std::min(YamlNode::largestDocument / 8 + 32 * document.size(), 4 * YamlNode::largestDocument);
}

bool leadsToValue(char mark) {
    return std::string_view(":,-?[{").find(mark) != std::string_view::npos;
}

std::string unknownFieldCause(const std::string& field, std::span<const std::string_view> known) {
    if (!field.empty() && field.find_first_not_of("0123456789.") == std::string::npos) {
        return fmt::format("A comma has split a number before '{}'; write it like 1000 or 2.5.", field);
    }
    return fmt::format("Unknown field '{}'; {}", field, suggestion(field, known));
}

} // namespace

YamlNode::YamlNode(const YAML::Node& node, int line, std::shared_ptr<std::size_t> allowance)
    : node_(std::make_shared<YAML::Node>(node)), line_(line), allowance_(std::move(allowance)) {}

YamlNode YamlNode::parse(const std::string& document) {
    if (document.size() > largestDocument) {
        throw BadInput("The file is larger than the {} MiB that is allowed.", largestDocument >> 20U);
    }
    if (std::ranges::count_if(document, leadsToValue) > mostValues) {
        throw BadInput(
            "The file has more than 1,000,000 values, counted by its colons, commas, dashes and brackets.");
    }
    try {
        std::future<void> check = std::async(std::launch::async, checkSingleDocument, std::cref(document));
        const YAML::Node first = YAML::Load(document);
        check.get();
        if (first.IsNull()) {
            throw BadInput("The file is empty, or is all one comment because its lines end in a bare CR.");
        }
        return {first, first.Mark().line + 1, std::make_shared<std::size_t>(allowanceFor(document))};
    } catch (const YAML::DeepRecursion& error) {
        throw YamlError(error.mark.line + 1,
                        "Lists and fields are nested too deeply here; check the brackets.");
    } catch (const YAML::Exception& error) {
        throw YamlError(
            error.mark.line + 1,
            fmt::format("This is not valid YAML ({}); check the indentation, which must be spaces, "
                        "and the brackets and quotes.",
                        error.msg));
    }
}

YamlNode YamlNode::child(const YAML::Node& node, const YAML::Node& marker) const {
    const std::size_t charge = bytesChargedPerNode + node.Scalar().size();
    if (charge > *allowance_) {
        fail("Aliases make this file too large; repeat less.");
    }
    *allowance_ -= charge;
    return {node, marker.Mark().is_null() ? line_ : marker.Mark().line + 1, allowance_};
}

void YamlNode::fail(const std::string& cause) const {
    throw YamlError(line_, cause);
}

std::vector<std::pair<std::string, YamlNode>> YamlNode::entries() const {
    if (!node_->IsMap() && !node_->IsNull()) {
        fail("Expected fields written as 'name: value', with a space after the colon.");
    }
    std::vector<std::pair<std::string, YamlNode>> all;
    std::set<std::string> seen;
    for (const auto& entry : *node_) {
        const YamlNode value = child(entry.second, entry.first);
        const std::string& name = entry.first.Scalar();
        value.blame([&] { checkName(name); });
        if (!seen.insert(name).second) {
            value.fail(fmt::format("'{}' is given twice; keep one.", name));
        }
        all.emplace_back(name, value);
    }
    return all;
}

void YamlNode::allowFields(std::initializer_list<std::string_view> known) const {
    for (const auto& [field, value] : entries()) {
        if (std::ranges::find(known, field) == known.end()) {
            value.fail(unknownFieldCause(field, known));
        }
    }
}

std::optional<YamlNode> YamlNode::find(std::string_view field) const {
    for (const auto& entry : *node_) {
        if (entry.first.Scalar() == field) {
            return child(entry.second, entry.first);
        }
    }
    return std::nullopt;
}

YamlNode YamlNode::require(std::string_view field, std::string_view holder) const {
    if (auto node = find(field)) {
        return *node;
    }
    fail(fmt::format("{} needs '{}'; add it.", holder, field));
}

std::vector<YamlNode> YamlNode::items() const {
    if (node_->IsNull()) {
        return {};
    }
    if (!node_->IsSequence()) {
        return {*this};
    }
    std::vector<YamlNode> all;
    for (const auto& item : *node_) {
        all.push_back(child(item, item));
    }
    return all;
}

std::string YamlNode::text() const {
    if (!node_->IsScalar()) {
        fail(node_->IsNull() ? "A value is missing here."
                             : "Expected a single value here, not a list or fields.");
    }
    return node_->Scalar();
}

void YamlNode::readFlag(std::string_view field, bool& target) const {
    const auto value = find(field);
    if (value && !YAML::convert<bool>::decode(*value->node_, target)) {
        value->fail(fmt::format("'{}' is neither true nor false.", value->text()));
    }
}

} // namespace headgate
