#pragma once

#include "core/policy/policy.h"

#include <QJsonObject>

namespace headgate {

/// What a price list says about one model of a policy.
struct PriceFinding {
    std::string model;
    std::string entry;
    std::optional<Price> before; ///< Nothing if the model is new.
    std::optional<Price> after;  ///< Nothing if the list has no usable price, and the model is left alone.
    std::string note;            ///< Why it has none, or what it lists that Headgate does not price.
};

/// LiteLLM's model_prices_and_context_window.json.
class PriceList {
public:
    /// Throws BadInput.
    explicit PriceList(const std::string& json);

    /// Prices every model of the policy that the list knows.
    std::vector<PriceFinding> updateAll(Policy& policy) const;

    /// Prices one model, and adds it if it is new. Without an `entry`, it is looked up by its names.
    PriceFinding update(Policy& policy, const std::string& model, const std::string& entry = {}) const;

private:
    std::string entryFor(const std::string& name, const Model& model) const;

    QJsonObject entries_;
};

} // namespace headgate
