#include "core/policy/catalogue.h"

#include "core/base/files.h"
#include "core/policy/price_reader.h"

#include <algorithm>

namespace headgate {
namespace {

/// The same for "anthropic/claude-sonnet-4.5" as for "claude-sonnet-4-5".
std::string catalogueKey(std::string_view name) {
    std::string key(name.substr(name.rfind('/') + 1));
    std::ranges::replace(key, '.', '-');
    return key;
}

std::string withoutDate(const std::string& key) {
    const auto fits = [](char shape, char letter) {
        return shape == '9' ? letter >= '0' && letter <= '9' : shape == letter;
    };
    for (const std::string_view date : {"-2099-99-99", "-20999999"}) {
        if (key.size() > date.size() &&
            std::ranges::equal(date, std::string_view(key).substr(key.size() - date.size()), fits)) {
            return key.substr(0, key.size() - date.size());
        }
    }
    return key;
}

/// The fields that a family gives all of its models, and that a model may give again.
void readFamilyFields(const YamlNode& node, CatalogueEntry& entry) {
    node.read("max_input", entry.maxInput, parseTokens);
    node.read("max_output", entry.maxOutput, parseTokens);
    node.read("image_tokens", entry.facts.imageTokens, parseTokens);
    node.read("cap_field", entry.facts.capField, capFieldWords);
    node.readFlag("reasons", entry.facts.reasons);
    if (const auto fees = node.find("fees")) {
        entry.price.fees = readFees(*fees);
    }
}

CatalogueEntry readCatalogueEntry(const std::string& id, const YamlNode& node, const YamlNode& family) {
    node.allowFields(
        {"price", "names", "max_input", "max_output", "image_tokens", "cap_field", "reasons", "fees"});
    CatalogueEntry entry{.id = id,
                         .names = node.list("names", &YamlNode::text),
                         .price = readPrice(node.require("price", "A model"))};
    readFamilyFields(family, entry);
    readFamilyFields(node, entry);
    return entry;
}

bool isNameTaken(const Policy& policy, const std::string& name) {
    return policy.tiers.find(name) != nullptr || std::ranges::any_of(policy.models, [&](const auto& model) {
               return model.first == name || std::ranges::count(model.second.aliases, name) > 0;
           });
}

/// "claude", "gpt".
std::string_view brandOf(const CatalogueEntry& entry) {
    return std::string_view(entry.id).substr(0, entry.id.find('-'));
}

} // namespace

const Catalogue& Catalogue::builtIn() {
    static const Catalogue catalogue(resourceText("catalogue.yaml"));
    return catalogue;
}

Catalogue::Catalogue(const std::string& document) {
    const YamlNode root = YamlNode::parse(document);
    date_ =
        QDate::fromString(QString::fromStdString(root.require("date", "A catalogue").text()), Qt::ISODate);
    for (const YamlNode& family : root.require("families", "A catalogue").items()) {
        family.allowFields(
            {"models", "max_input", "max_output", "image_tokens", "cap_field", "reasons", "fees"});
        for (const auto& [id, node] : family.require("models", "A family").entries()) {
            std::vector<std::string> names =
                entries_.emplace_back(readCatalogueEntry(id, node, family)).names;
            names.push_back(id);
            for (const std::string& name : names) {
                if (!positions_.emplace(catalogueKey(name), entries_.size() - 1).second) {
                    node.fail(fmt::format("'{}' is listed twice; keep one.", name));
                }
            }
        }
    }
}

const CatalogueEntry* Catalogue::find(std::string_view name) const {
    const std::string key = catalogueKey(name);
    auto found = positions_.find(key);
    if (found == positions_.end()) {
        found = positions_.find(withoutDate(key));
    }
    return found == positions_.end() ? nullptr : &entries_[found->second];
}

const CatalogueEntry* Catalogue::findAny(const std::vector<std::string>& names) const {
    for (const std::string& name : names) {
        if (const CatalogueEntry* entry = find(name)) {
            return entry;
        }
    }
    return nullptr;
}

std::string Catalogue::entryFor(const std::vector<std::string>& names, const Price& /*current*/) const {
    const CatalogueEntry* entry = findAny(names);
    if (entry == nullptr) {
        throw BadInput("it is not in the catalogue");
    }
    return entry->id;
}

PriceSource::Quote Catalogue::quote(const std::string& entry) const {
    const CatalogueEntry& found = *find(entryFor({entry}, {}));
    return {{.price = found.price, .maxInput = found.maxInput, .maxOutput = found.maxOutput}};
}

/// A new model goes to the relay of another of its brand, or else the default, and is billed as that one is.
void Catalogue::followSibling(Model& model, const CatalogueEntry& entry, const Policy& policy) const {
    auto sibling = std::ranges::find_if(policy.models, [&](const auto& other) {
        const CatalogueEntry* listed = findAny(namesOf(other.first, other.second));
        return listed != nullptr && brandOf(*listed) == brandOf(entry);
    });
    if (sibling == policy.models.end()) {
        sibling = std::ranges::find_if(policy.models,
                                       [](const auto& other) { return other.second.relay == defaultRelay; });
    }
    if (sibling != policy.models.end()) {
        model.relay = sibling->second.relay;
        model.price.stated = sibling->second.price.stated;
    }
}

std::string Catalogue::addTo(Policy& policy, const std::string& name) const {
    checkName(name);
    const CatalogueEntry* entry = find(name);
    if (entry == nullptr) {
        std::vector<std::string_view> ids;
        std::ranges::transform(entries_, std::back_inserter(ids), &CatalogueEntry::id);
        throw BadInput("The catalogue has no model '{}'; {}", name, suggestion(name, ids));
    }
    if (policy.tiers.find(name) != nullptr) {
        throw BadInput("'{}' is the name of a tier; rename the tier first.", name);
    }
    if (isNameTaken(policy, name)) {
        return policy.modelKnownAs(name);
    }
    for (const auto& [other, model] : policy.models) {
        if (find(model.upstreamName.empty() ? other : model.upstreamName) == entry) {
            policy.models[other].aliases.push_back(name);
            return other;
        }
    }
    Model model = quote(entry->id).model;
    followSibling(model, *entry, policy);
    if (!name.contains('/')) { // A reseller has names of its own.
        model.aliases = entry->names;
        model.aliases.insert(model.aliases.begin(), entry->id);
        std::erase_if(model.aliases,
                      [&](const std::string& alias) { return alias == name || isNameTaken(policy, alias); });
    }
    policy.models[name] = std::move(model);
    return name;
}

ModelFacts factsAbout(std::string_view name) {
    const CatalogueEntry* entry = Catalogue::builtIn().find(name);
    return entry == nullptr ? ModelFacts() : entry->facts;
}

bool catalogueHas(std::string_view name) {
    return Catalogue::builtIn().find(name) != nullptr;
}

} // namespace headgate
