#include "core/base/yaml_tree.h"

#include "core/base/yaml_node.h"

#include <QJsonDocument>
#include <QRegularExpression>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>

namespace headgate {
namespace {

using YAML::anchor_t;
using YAML::Mark;
using YamlKind = YamlValue::Kind;
using Style = YAML::EmitterStyle::value;

/// YAML::LoadAll would not do: it takes a comma between documents for an empty one, again and again.
class EventReader : public YAML::EventHandler {
public:
    void OnDocumentStart(const Mark& mark) override {
        if (std::exchange(start_, mark.pos) == mark.pos) {
            throw YamlError(mark.line + 1,
                            "A comma or another mark stands outside any list here; remove it.");
        }
    }
    void OnDocumentEnd() override {}

    void OnNull(const Mark& mark, anchor_t anchor) override {
        if (tree.isInside()) {
            add(YamlKind::Nothing, mark, anchor);
        }
    }
    void OnScalar(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                  const std::string& value) override {
        add(YamlKind::Text, mark, anchor).text = value;
    }
    void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                         Style /*style*/) override {
        add(YamlKind::List, mark, anchor);
    }
    void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor, Style /*style*/) override {
        add(YamlKind::Fields, mark, anchor);
    }
    void OnSequenceEnd() override { tree.close(); }
    void OnMapEnd() override { tree.close(); }

    void OnAlias(const Mark& /*mark*/, anchor_t anchor) override {
        if (tree.isInside()) {
            tree.addAlias(*anchored_.at(anchor));
        }
    }

    YamlTreeBuilder tree;

private:
    YamlValue& add(YamlKind kind, const Mark& mark, anchor_t anchor) {
        if (tree.isComplete()) {
            throw YamlError(mark.line + 1, "A second YAML document starts here; keep just one.");
        }
        YamlValue& value = tree.add(kind, mark.line + 1);
        if (anchor != YAML::NullAnchor) {
            anchored_[anchor] = &value;
        }
        return value;
    }

    int start_ = -1;
    std::map<anchor_t, const YamlValue*> anchored_;
};

/// JSON escapes an emoji as two halves, \ud83d\ude00, which yaml-cpp refuses. Only JSON is rewritten, since
/// in other YAML a backslash may be plain text.
std::string withSurrogatesJoined(const std::string& file) {
    static const QRegularExpression escape(R"(\\\\|\\u(d[89ab]\w\w)\\u(d[c-f]\w\w))",
                                           QRegularExpression::CaseInsensitiveOption);
    if (!file.contains("\\u") || QJsonDocument::fromJson(QByteArray::fromStdString(file)).isNull()) {
        return file;
    }
    const QString json = QString::fromStdString(file);
    QString yaml;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : escape.globalMatch(json)) {
        if (match.lastCapturedIndex() > 0) {
            yaml += QStringView(json).sliced(copied, match.capturedStart() - copied);
            yaml += QChar(match.capturedView(1).toUShort(nullptr, 16));
            yaml += QChar(match.capturedView(2).toUShort(nullptr, 16));
            copied = match.capturedEnd();
        }
    }
    return (yaml + json.sliced(copied)).toStdString();
}

} // namespace

YamlValue& YamlTreeBuilder::add(YamlKind kind, int line) {
    YamlValue& value = values_.emplace_back(kind, line);
    if (isInside()) {
        open_.back()->parts.push_back(&value);
    }
    if (kind == YamlKind::List || kind == YamlKind::Fields) {
        open_.push_back(&value);
    }
    return value;
}

std::deque<YamlValue> parseYamlTree(const std::string& file) {
    try {
        std::istringstream stream(withSurrogatesJoined(file));
        YAML::Parser parser(stream);
        EventReader reader;
        while (parser.HandleNextDocument(reader)) {
        }
        return reader.tree.take();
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

} // namespace headgate
