#include "core/policy/yaml_documents.h"

#include "core/policy/yaml_node.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <sstream>

namespace headgate {
namespace {

using YAML::anchor_t;
using YAML::Mark;
using Style = YAML::EmitterStyle::value;

/// YAML::LoadAll would not do: it takes a comma between documents for an empty one, again and again.
class Survey : public YAML::EventHandler {
public:
    void OnDocumentStart(const Mark& mark) override {
        if (std::exchange(start_, mark.pos) == mark.pos) {
            throw YamlError(mark.line + 1,
                            "A comma or another mark stands outside any list here; remove it.");
        }
    }
    void OnDocumentEnd() override { isPastFirst_ = true; }

    void OnScalar(const Mark& mark, const std::string& /*tag*/, anchor_t /*anchor*/,
                  const std::string& /*value*/) override {
        meet(mark);
    }
    void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t /*anchor*/,
                         Style /*style*/) override {
        meet(mark);
    }
    void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t /*anchor*/,
                    Style /*style*/) override {
        meet(mark);
    }
    void OnNull(const Mark& /*mark*/, anchor_t /*anchor*/) override {}
    void OnAlias(const Mark& /*mark*/, anchor_t /*anchor*/) override {}
    void OnSequenceEnd() override {}
    void OnMapEnd() override {}

private:
    void meet(const Mark& content) const {
        if (isPastFirst_) {
            throw YamlError(content.line + 1, "A second YAML document starts here; keep just one.");
        }
    }

    int start_ = -1;
    bool isPastFirst_ = false;
};

} // namespace

void checkSingleDocument(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    Survey survey;
    while (parser.HandleNextDocument(survey)) {
    }
}

} // namespace headgate
