#include "core/relay/request_tools.h"

namespace headgate {
namespace {

using simdjson::dom::element;
using Role = OtherModel::Role;

constexpr std::int64_t usualUses = 3;
constexpr std::int64_t mostUses = 1000;
constexpr std::size_t mostToolsAndModels = 64;

/// A tool that runs at the caller, by the beginning of its type, and the tokens that the relay's own
/// definition of it may take.
struct CallersTool {
    std::string_view type;
    TokenCount definition = 0;
};
constexpr std::array<CallersTool, 10> callersTools{{{"function", 0},
                                                    {"custom", 0},
                                                    {"namespace", 0},
                                                    {"local_shell", 2000},
                                                    {"apply_patch", 2000},
                                                    {"bash_", 2000},
                                                    {"text_editor_", 2000},
                                                    {"memory_", 2000},
                                                    {"computer", 7000},
                                                    {"browser_toolset", 7000}}};

/// The beginnings of types that vendors follow with a date or a variety.
constexpr std::array<std::string_view, 6> toolFamilies{"web_search",  "web_fetch", "code_execution",
                                                       "tool_search", "advisor",   "mcp"};

std::optional<TokenCount> definitionIfCallers(element tool) {
    const std::string_view type = textIn(tool["type"]);
    if (type.empty()) {
        return 0;
    }
    if (textIn(tool["execution"]) == "client" || textIn(tool["environment"]["type"]) == "local") {
        return 2000;
    }
    const auto* found = std::ranges::find_if(
        callersTools, [&](const CallersTool& each) { return type.starts_with(each.type); });
    return found == callersTools.end() ? std::nullopt : std::optional(found->definition);
}

std::string familyOf(std::string_view type) {
    constexpr std::size_t longestName = 40;
    type.remove_prefix(type.rfind(':') + 1); // As in "openrouter:web_search".
    const auto* found =
        std::ranges::find_if(toolFamilies, [&](std::string_view each) { return type.starts_with(each); });
    return std::string(found == toolFamilies.end() ? type.substr(0, longestName) : *found);
}

/// A tool's option, which OpenRouter keeps under "parameters".
std::optional<RequestField> optionOf(element tool, std::string_view name) {
    for (const JsonFound& place : {tool[name], tool["parameters"][name]}) {
        if (isGiven(place)) {
            return RequestField{name, place.value_unsafe()};
        }
    }
    return std::nullopt;
}

void addHostedTool(std::string name, std::int64_t uses, Demand& demand) {
    demand.hostedTools.push_back({std::move(name), uses});
}

/// A search that comes before every answer.
void addSearch(Demand& demand) {
    demand.hostedTools.push_back({"web_search", 1, true});
}

void addOtherModel(OtherModel other, Demand& demand) {
    checkName(other.name);
    demand.otherModels.push_back(std::move(other));
}

void readHostedTool(std::string_view field, std::string name, element tool, Demand& demand) {
    const std::optional<RequestField> namedUses = optionOf(tool, "max_uses");
    const std::int64_t uses =
        namedUses ? std::min(namedUses->count(0, mostTokensPerCall), mostUses) : std::int64_t{0};
    if (const std::optional<RequestField> model = optionOf(tool, "model")) {
        const bool isAdvisor = textIn(tool["type"]).starts_with("advisor");
        const std::optional<RequestField> cap = optionOf(tool, "max_tokens");
        addOtherModel({std::string(model->text()), field, isAdvisor ? Role::Advisor : Role::ToolOption,
                       uses == 0 ? usualUses : uses,
                       cap ? std::optional(cap->count(0, mostTokensPerCall)) : std::nullopt},
                      demand);
    }
    addHostedTool(std::move(name), uses, demand);
}

void readTool(element tool, Demand& demand) {
    if (const std::optional<TokenCount> definition = definitionIfCallers(tool)) {
        demand.input.doubtfulTokens += *definition;
    } else {
        readHostedTool("tools", familyOf(textIn(tool["type"])), tool, demand);
    }
}

void readPlugin(element plugin, Demand& demand) {
    const std::string_view id = textIn(plugin["id"]);
    if (bool isOn = true; plugin["enabled"].get(isOn) == simdjson::SUCCESS && !isOn) {
        return;
    }
    if (id == "context-compression") {
        demand.isCountLasting = false;
    } else if (id == "web") {
        addSearch(demand);
    } else if (id != "file-parser" && id != "response-healing" && id != "moderation") {
        throw BadInput("The plugin '{}' may call other models, at a cost that has no bound; leave it out of "
                       "'plugins'.",
                       familyOf(id));
    }
}

void readFallback(element fallback, Demand& demand) {
    if (fallback.is_string()) {
        addOtherModel({std::string(textIn(element(fallback))), "fallbacks", Role::Fallback}, demand);
        return;
    }
    OtherModel other{.field = "fallbacks", .role = Role::Fallback};
    for (const auto [name, value] :
         RequestField{"fallbacks", fallback}.as<simdjson::dom::object>("a list of models")) {
        if (name == "model") {
            other.name = RequestField{name, value}.text();
        } else if (name == "max_tokens" && !value.is_null()) {
            other.cap = RequestField{name, value}.count(0, mostTokensPerCall);
        } else if (name != "thinking" && name != "output_config" && !value.is_null()) {
            throw BadInput("'{}' in 'fallbacks' cannot be priced; give a fallback only its 'model'.",
                           familyOf(name));
        }
    }
    addOtherModel(std::move(other), demand);
}

void readItem(std::string_view field, element item, Demand& demand) {
    if (field == "tools") {
        readTool(item, demand);
    } else if (field == "plugins") {
        readPlugin(item, demand);
    } else if (field == "fallbacks") {
        readFallback(item, demand);
    } else if (field == "models") {
        addOtherModel({std::string(RequestField{field, item}.as<std::string_view>("a list of names")), field},
                      demand);
    } else {
        addHostedTool("mcp", 0, demand);
    }
    if (demand.hostedTools.size() + demand.otherModels.size() > mostToolsAndModels) {
        throw BadInput("A call may name at most {} other models and tools that the relay runs.",
                       mostToolsAndModels);
    }
}

} // namespace

void readToolsAndModels(const RequestField& field, Demand& demand) {
    constexpr std::array<std::string_view, 5> lists{"tools", "plugins", "fallbacks", "models", "mcp_servers"};
    if (const auto* list = std::ranges::find(lists, field.name); list != lists.end()) {
        for (const element item :
             field.as<simdjson::dom::array>(*list == "fallbacks" ? "a list of models, so that "
                                                                   "they can be priced"
                                                                 : "a list")) {
            readItem(*list, item, demand);
        }
    } else if (field.name == "web_search_options") {
        addSearch(demand);
    } else if (field.name == "search_parameters") {
        addHostedTool("web_search", 0, demand);
    } else if (field.name == "context_management" && simdjson::minify(field.value).contains("\"compact")) {
        addHostedTool("compaction", 1, demand);
    }
}

void settleToolUses(std::optional<std::int64_t> usesInAll, Demand& demand) {
    if (demand.model.ends_with(":online")) {
        addSearch(demand);
    }
    for (HostedTool& tool : demand.hostedTools) {
        if (tool.uses == 0) {
            tool.uses = std::min(usesInAll.value_or(usualUses), mostUses);
        }
    }
}

} // namespace headgate
