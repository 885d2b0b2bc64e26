#include "core/base/yaml_node.h"

#include "core/base/files.h"
#include "core/base/yaml_tree.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

namespace headgate {
namespace {

using YamlKind = YamlValue::Kind;

constexpr std::size_t bytesChargedPerNode = 8;

// The parser takes up to some hundred bytes for each value, and has no limit of its own.
constexpr std::ptrdiff_t mostValues = 1'000'000;

// What may be read of a document with its aliases written out. One without any needs less than half of it.
std::size_t allowanceFor(const std::string& document) {
    return std::min(largestDocument / 8 + 32 * document.size(), 4 * largestDocument);
}

bool leadsToValue(char mark) {
    return std::string_view(":,-?[{").contains(mark);
}

std::string unknownFieldCause(const std::string& field, std::span<const std::string_view> known) {
    if (!field.empty() && field.find_first_not_of("0123456789.") == std::string::npos) {
        return fmt::format("A comma has split a number before '{}'; write it like 1000 or 2.5.", field);
    }
    return fmt::format("Unknown field '{}'; {}", field, suggestion(field, known));
}

} // namespace

struct YamlNode::Document {
    std::deque<YamlValue> values;
    /// Bytes that may still be read, so that aliases cannot multiply a small file into a huge one.
    std::size_t allowance = 0;
};

YamlNode::YamlNode(std::shared_ptr<Document> document, const YamlValue& value, int line)
    : document_(std::move(document)), value_(&value), line_(line) {}

YamlNode YamlNode::parse(const std::string& document) {
    if (document.size() > largestDocument) {
        throw BadInput("The file is larger than the {} MiB that is allowed.", largestDocument >> 20U);
    }
    if (std::ranges::count_if(document, leadsToValue) > mostValues) {
        throw BadInput(
            "The file has more than 1,000,000 values, counted by its colons, commas, dashes and brackets.");
    }
    const auto parsed = std::make_shared<Document>(Document{parseYamlTree(document), allowanceFor(document)});
    if (parsed->values.empty()) {
        throw BadInput("The file is empty, or has only comments.");
    }
    return {parsed, parsed->values.front(), parsed->values.front().line};
}

YamlNode YamlNode::of(YamlTreeBuilder tree) {
    const auto built = std::make_shared<Document>(tree.take(), std::numeric_limits<std::size_t>::max());
    return {built, built->values.at(0), 0};
}

YamlNode YamlNode::child(const YamlValue& value, int line) const {
    const std::size_t charge = bytesChargedPerNode + value.text.size();
    if (charge > document_->allowance) {
        fail("Aliases make this file too large; repeat less.");
    }
    document_->allowance -= charge;
    return {document_, value, line};
}

void YamlNode::fail(const std::string& cause) const {
    throw YamlError(line_, cause);
}

std::vector<std::pair<std::string, YamlNode>> YamlNode::entries() const {
    if (value_->kind != YamlKind::Fields && value_->kind != YamlKind::Nothing) {
        fail("Expected fields written as 'name: value', with a space after the colon.");
    }
    std::vector<std::pair<std::string, YamlNode>> all;
    std::set<std::string_view> seen;
    const std::vector<const YamlValue*>& parts = value_->parts;
    for (std::size_t index = 0; index < parts.size(); index += 2) {
        const YamlNode value = child(*parts.at(index + 1), parts[index]->line);
        const std::string& name = parts[index]->text;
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
        if (!std::ranges::contains(known, field)) {
            value.fail(unknownFieldCause(field, known));
        }
    }
}

std::optional<YamlNode> YamlNode::find(std::string_view field) const {
    const std::vector<const YamlValue*>& parts = value_->parts;
    for (std::size_t index = 0; value_->kind == YamlKind::Fields && index < parts.size(); index += 2) {
        if (parts[index]->text == field) {
            return child(*parts.at(index + 1), parts[index]->line);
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
    if (value_->kind != YamlKind::List && value_->kind != YamlKind::Nothing) {
        return {*this};
    }
    std::vector<YamlNode> all;
    for (const YamlValue* item : value_->parts) {
        all.push_back(child(*item, item->line));
    }
    return all;
}

std::string YamlNode::text() const {
    if (value_->kind != YamlKind::Text) {
        fail(value_->kind == YamlKind::Nothing ? "A value is missing here."
                                               : "Expected a single value here, not a list or fields.");
    }
    return value_->text;
}

void YamlNode::readFlag(std::string_view field, bool& target) const {
    const auto value = find(field);
    if (value && !YAML::convert<bool>::decode(YAML::Node(value->text()), target)) {
        value->fail(fmt::format("'{}' is neither true nor false.", value->text()));
    }
}

} // namespace headgate
