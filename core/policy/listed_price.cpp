#include "core/policy/listed_price.h"

#include "core/base/words.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr std::array<std::pair<const char*, std::optional<Money> Rates::*>, 7> listedRates{
    {{"input_cost_per_token_cache_hit", &Rates::cachedInput},
     {"cache_read_input_token_cost", &Rates::cachedInput},
     {"cache_creation_input_token_cost", &Rates::cacheWrite},
     {"cache_creation_input_token_cost_above_1hr", &Rates::cacheWriteHour},
     {"output_cost_per_reasoning_token", &Rates::reasoning},
     {"input_cost_per_audio_token", &Rates::audioInput},
     {"output_cost_per_audio_token", &Rates::audioOutput}}};

/// The list has dollars as doubles. Rounding to the nano-dollar undoes their noise.
std::optional<Money> listedAmount(const QJsonObject& entry, const QString& field, double units, Money most) {
    const QJsonValue value = entry[field];
    if (value.isUndefined() || value.isNull()) {
        return std::nullopt;
    }
    const double dollars = value.toDouble(-1) * units;
    if (dollars < 0 || dollars > most.dollars()) {
        throw BadInput("its {} is not a price", field.toStdString());
    }
    return Money::fromNanos(std::llround(dollars * Money::nanosPerDollar));
}

std::optional<Money> listedRate(const QJsonObject& entry, const QString& field) {
    return listedAmount(entry, field, 1e6, dearestRate);
}

/// `rates`, with those in their place that the entry lists under this suffix. The list writes zero for an
/// optional rate that does not apply, and repeats the output's rate for reasoning.
Rates withListedRates(Rates rates, const QJsonObject& entry, const QString& suffix) {
    rates.input = listedRate(entry, "input_cost_per_token" + suffix).value_or(rates.input);
    rates.output = listedRate(entry, "output_cost_per_token" + suffix).value_or(rates.output);
    for (const auto& [field, rate] : listedRates) {
        if (const std::optional<Money> listed = listedRate(entry, field + suffix); listed > Money()) {
            rates.*rate = listed;
        }
    }
    if (rates.reasoning == rates.output) {
        rates.reasoning.reset();
    }
    return rates;
}

/// To six places, as a policy has it.
double roundedFactor(double factor) {
    return std::round(factor * 1e6) / 1e6;
}

double inputRise(const QJsonObject& entry, const QString& suffix, const Rates& usual) {
    const Money raised = listedRate(entry, "input_cost_per_token" + suffix).value_or(usual.input);
    return usual.input > Money() ? roundedFactor(raised.dollars() / usual.input.dollars()) : 1;
}

/// The list gives only the long-context rates that differ, so the others stay. Writing to the cache is a
/// surcharge on the input, and rises with it.
Rates listedLongRates(Rates usual, const QJsonObject& entry, const QString& suffix) {
    const Tariff writes{.rates = {.cacheWrite = usual.cacheWrite, .cacheWriteHour = usual.cacheWriteHour}};
    const Rates raised = writes.scaledBy(inputRise(entry, suffix, usual)).rates;
    usual.cacheWrite = raised.cacheWrite;
    usual.cacheWriteHour = raised.cacheWriteHour;
    return withListedRates(usual, entry, suffix);
}

Tariff listedTariff(const QJsonObject& entry) {
    static const QRegularExpression longContext(
        R"(^(?:in|out)put_cost_per_token(_above_(\d{1,5})k_tokens)$)");
    if (entry.contains("tiered_pricing")) {
        throw BadInput("it is priced in tiers, which must be written by hand");
    }
    if (!listedRate(entry, "input_cost_per_token")) {
        throw BadInput("it has no input_cost_per_token");
    }
    if (!listedRate(entry, "output_cost_per_token") && entry["mode"] != "embedding") {
        throw BadInput("it has no output_cost_per_token");
    }
    Tariff tariff{.rates = withListedRates({}, entry, "")};
    for (const QString& field : entry.keys()) {
        if (const QRegularExpressionMatch match = longContext.match(field); match.hasMatch()) {
            const TokenCount threshold = match.captured(2).toLongLong() * 1000;
            if (tariff.above && tariff.above->inputTokens != threshold) {
                throw BadInput("it has more than one long-context rate, which must be written by hand");
            }
            tariff.above = {threshold, listedLongRates(tariff.rates, entry, match.captured(1))};
        }
    }
    return tariff;
}

/// The rates that the list leaves out of a service tier rise as its input does.
void addListedTier(Price& price, const QJsonObject& entry, const std::string& name) {
    const QString suffix = '_' + QString::fromStdString(name);
    if (!listedRate(entry, "input_cost_per_token" + suffix) ||
        !listedRate(entry, "output_cost_per_token" + suffix)) {
        return;
    }
    const double rise = inputRise(entry, suffix, price.rates);
    Tariff& tariff = price.variants[name] = price.scaledBy(rise);
    tariff.rates = withListedRates(tariff.rates, entry, suffix);
    if (tariff.above) {
        const QString longSuffix = QString("_above_%1k_tokens").arg(tariff.above->inputTokens / 1000);
        tariff.above->rates = withListedRates(tariff.above->rates, entry, longSuffix + suffix);
    }
    if (rise > 0 && tariff == price.scaledBy(rise)) {
        price.multiples[name] = rise;
    }
}

void addListedVariants(Price& price, const QJsonObject& entry) {
    addListedTier(price, entry, "priority");
    addListedTier(price, entry, "flex");
    const QJsonObject factors = entry["provider_specific_entry"].toObject();
    for (const char* name : {"fast", "us", "eu"}) {
        if (const double factor = roundedFactor(factors[name].toDouble()); factor > 0) {
            price.multiples[name] = factor;
        }
    }
    price.applyMultiples();
}

void addListedFees(Price& price, const QString& name, const QJsonObject& entry) {
    const auto add = [&](const char* tool, std::optional<Money> fee) {
        if (fee > Money()) {
            price.fees[tool] = *fee;
        }
    };
    add("code_interpreter", listedAmount(entry, "code_interpreter_cost_per_session", 1, dearestFee));
    add("file_search", listedAmount(entry, "file_search_cost_per_1k_calls", 1e-3, dearestFee));
    price.perCall = listedAmount(entry, "input_cost_per_request", 1, dearestFee).value_or(Money());

    std::optional<Money> search;
    const QJsonObject sizes = entry["search_context_cost_per_query"].toObject();
    for (const QString& size : sizes.keys()) {
        search = std::max(search, listedAmount(sizes, size, 1, dearestFee));
    }
    // These models search in every call, and report no use of a tool.
    if (entry["litellm_provider"] == "perplexity" || name.contains("-search-")) {
        price.perCall = std::max(price.perCall, search.value_or(Money()));
    } else {
        add("web_search", search);
    }
}

} // namespace

Price listedPrice(const QString& name, const QJsonObject& entry) {
    Price price{listedTariff(entry)};
    addListedVariants(price, entry);
    addListedFees(price, name, entry);
    price.stated = name.startsWith("openrouter/");
    const auto isOtherCost = [&](const QString& field) { return entry[field].toDouble() > 0; };
    if (price.rates == Rates() && price.perCall == Money() &&
        std::ranges::any_of(entry.keys().filter("cost"), isOtherCost)) {
        throw BadInput("it is billed by something other than tokens");
    }
    return price;
}

std::string unpricedIn(const QJsonObject& entry) {
    std::vector<std::string> kinds;
    for (const auto& [part, kind] :
         {std::pair("image", "images"), {"video", "video"}, {"per_second", "seconds"}}) {
        if (std::ranges::any_of(entry.keys().filter("cost").filter(part),
                                [&](const QString& field) { return entry[field].toDouble() > 0; })) {
            kinds.emplace_back(kind);
        }
    }
    return kinds.empty() ? "" : "its rates for " + joined(kinds) + " are not imported";
}

} // namespace headgate
