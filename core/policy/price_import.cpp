#include "core/policy/price_import.h"

#include "core/base/yaml_node.h"
#include "core/policy/catalogue.h"
#include "core/policy/listed_price.h"

#include <QJsonDocument>

#include <algorithm>
#include <fnmatch.h>

namespace headgate {
namespace {

constexpr std::size_t mostEntriesNamed = 4;

std::optional<TokenCount> sizeIn(const QJsonObject& entry, const QString& field) {
    const TokenCount tokens = entry[field].toInteger();
    return tokens > 0 && tokens <= mostTokensPerCall ? std::optional(tokens) : std::nullopt;
}

/// The entries that have one of these names or patterns. Resellers list a model as "reseller/model" or
/// "reseller/maker/model", each at its own price.
std::vector<std::string> entriesNamed(const QJsonObject& entries, const std::vector<std::string>& names,
                                      bool withReseller) {
    const auto fits = [&](const QString& listed) {
        const std::string bare = listed.toStdString();
        return !bare.empty() && std::ranges::any_of(names, [&](const std::string& name) {
            return fnmatch(name.c_str(), bare.c_str(), 0) == 0;
        });
    };
    std::vector<std::string> found;
    for (const QString& key : entries.keys()) {
        if (withReseller ? fits(key.section('/', -1)) || fits(key.section('/', 1)) : fits(key)) {
            found.push_back(key.toStdString());
        }
    }
    return found;
}

} // namespace

PriceList::PriceList(const std::string& json) {
    QJsonParseError error;
    entries_ = QJsonDocument::fromJson(QByteArray::fromStdString(json), &error).object();
    if (error.error != QJsonParseError::NoError) {
        const auto* end = json.data() + std::min<qsizetype>(error.offset, std::ssize(json));
        throw BadInput("line {}: This is not JSON in UTF-8 ({}).", std::count(json.data(), end, '\n') + 1,
                       error.errorString().toStdString());
    }
    entries_.remove("sample_spec"); // Its fields hold prose.
    for (const QString& name : entries_.keys()) {
        if (name.endsWith('/')) { // A reseller's price for whatever it does not list.
            entries_.remove(name);
        }
    }
    if (std::ranges::none_of(entries_.keys(), [&](const QString& name) {
            return !entries_.value(name).toObject().keys().filter("cost").isEmpty();
        })) {
        throw BadInput("It lists no prices; give LiteLLM's model_prices_and_context_window.json.");
    }
}

std::string PriceList::entryFor(const std::vector<std::string>& names, const Price& current) const {
    // A model whose stated cost is booked is most likely OpenRouter's.
    for (const std::string_view prefix : {current.stated ? "openrouter/" : "", ""}) {
        for (const std::string& name : names) {
            if (std::string entry = std::string(prefix) + name;
                entries_.contains(QString::fromStdString(entry))) {
                return entry;
            }
        }
    }
    // An alias is tried against whole names first, as those are the makers' own.
    std::vector<std::string> found = entriesNamed(entries_, names, false);
    if (found.empty()) {
        found = entriesNamed(entries_, names, true);
    }
    if (found.empty()) {
        throw BadInput("it is not in the list");
    }
    const auto priceOf = [&](const std::string& key) {
        const QJsonObject entry = entries_[QString::fromStdString(key)].toObject();
        return std::pair(entry["input_cost_per_token"], entry["output_cost_per_token"]);
    };
    if (std::ranges::all_of(found,
                            [&](const std::string& key) { return priceOf(key) == priceOf(found.front()); })) {
        // "maker/model" is OpenRouter's way to name a model, which other resellers copy.
        const auto routed = std::ranges::find(found, "openrouter/" + names.front());
        return routed == found.end() ? found.front() : *routed;
    }
    const std::size_t count = found.size();
    found.resize(std::min(count, mostEntriesNamed));
    throw BadInput("{} entries fit it, at different prices ({}{}); choose one", count, joined(found),
                   count > found.size() ? ", …" : "");
}

PriceSource::Quote PriceList::quote(const std::string& entry) const {
    const QString name = QString::fromStdString(entry);
    if (!entries_[name].isObject()) {
        throw BadInput("it is not in the list");
    }
    const QJsonObject fields = entries_[name].toObject();
    Model model{.price = listedPrice(name, fields),
                .maxInput = sizeIn(fields, "max_input_tokens"),
                .maxOutput = sizeIn(fields, "max_output_tokens")};
    // A rate for longer inputs shows that they happen, and a hold must not be cut short of them.
    if (model.price.above && model.maxInput <= model.price.above->inputTokens) {
        const CatalogueEntry* known = Catalogue::builtIn().find(entry);
        model.maxInput = known == nullptr ? std::nullopt : known->maxInput;
    }
    const Rates& rates = model.price.rates;
    return {model, unpricedIn(fields),
            rates.input == Money() || (rates.output == Money() && fields["mode"] != "embedding")};
}

} // namespace headgate
