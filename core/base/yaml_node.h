#pragma once

#include "core/base/words.h"

#include <functional>
#include <memory>
#include <optional>

namespace headgate {

struct YamlValue;
class YamlTreeBuilder;

/// A mistake in a YAML file. what() starts with the line; cause() is the rest.
class YamlError : public BadInput {
public:
    YamlError(int line, const std::string& cause) : BadInput("line {}: {}", line, cause) {}

    std::string cause() const {
        const std::string message = what();
        return message.substr(message.find(": ") + 2);
    }
};

/// A place in a YAML document. Whatever is wrong there is thrown as a YamlError with its line.
class YamlNode {
public:
    static YamlNode parse(const std::string& document);
    /// The root of a document that was built in memory, and so has no lines.
    static YamlNode of(YamlTreeBuilder tree);

    [[noreturn]] void fail(const std::string& cause) const;

    /// Requires a mapping, or nothing at all, with no fields but these and none of them twice.
    void allowFields(std::initializer_list<std::string_view> known) const;

    std::optional<YamlNode> find(std::string_view field) const;
    YamlNode require(std::string_view field, std::string_view holder) const;

    /// The entries of a mapping whose keys are names that the user chose.
    std::vector<std::pair<std::string, YamlNode>> entries() const;

    /// The items of a list. A lone value counts as a list of one.
    std::vector<YamlNode> items() const;

    std::string text() const;

    /// Runs `action`, adding this node's line to any BadInput that it throws.
    template <typename Action>
    auto blame(Action action) const {
        try {
            return action();
        } catch (const YamlError&) {
            throw;
        } catch (const BadInput& error) {
            fail(error.what());
        }
    }

    /// The node's text, as read by `parser`.
    template <typename Parser>
    auto as(Parser parser) const {
        return blame([&] { return parser(text()); });
    }

    template <typename Enum, std::size_t Size>
    Enum as(const Words<Enum, Size>& words) const {
        return blame([&] { return words.parse(text()); });
    }

    /// Sets `target` from a field, if the field is there.
    template <typename Target, typename Parser>
    void read(std::string_view field, Target& target, Parser parser) const {
        if (const auto node = find(field)) {
            target = node->as(parser);
        }
    }

    void readFlag(std::string_view field, bool& target) const;

    /// What `reader` makes of each item of a list field; nothing if the field is not there.
    template <typename Reader>
    auto list(std::string_view field, Reader reader) const {
        std::vector<std::invoke_result_t<Reader, const YamlNode&>> values;
        if (const auto node = find(field)) {
            for (const YamlNode& item : node->items()) {
                values.push_back(std::invoke(reader, item));
            }
        }
        return values;
    }

private:
    struct Document;

    YamlNode(std::shared_ptr<Document> document, const YamlValue& value, int line);
    YamlNode child(const YamlValue& value, int line) const;

    std::shared_ptr<Document> document_;
    const YamlValue* value_;
    int line_;
};

} // namespace headgate
