#pragma once

#include <deque>
#include <string>
#include <vector>

namespace headgate {

struct YamlValue {
    enum class Kind { Nothing, Text, List, Fields };

    Kind kind = Kind::Nothing;
    int line = 0;
    std::string text;
    /// Fields alternate names and values. An alias is its anchor's own value, so this may lead in a circle.
    std::vector<const YamlValue*> parts;
};

/// Makes a tree of the values that it is given in a document's order.
class YamlTreeBuilder {
public:
    /// A list or a mapping takes the values that follow, until it is closed.
    YamlValue& add(YamlValue::Kind kind, int line = 0);
    void addAlias(const YamlValue& anchored) { open_.back()->parts.push_back(&anchored); }
    void close() { open_.pop_back(); }

    bool isInside() const { return !open_.empty(); }
    bool isComplete() const { return open_.empty() && !values_.empty(); }

    /// The outermost value comes first.
    std::deque<YamlValue> take() { return std::move(values_); }

private:
    std::deque<YamlValue> values_;
    std::vector<YamlValue*> open_;
};

/// All values of the file's one document, the outermost first; none if it is empty. Throws YamlError.
std::deque<YamlValue> parseYamlTree(const std::string& file);

} // namespace headgate
