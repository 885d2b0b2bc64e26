#pragma once

#include "core/policy/price.h"

#include <algorithm>

namespace headgate {

/// The fields by which a request asks for a service variant, and a reply names the one that it got.
constexpr std::array<std::string_view, 3> variantFields{"service_tier", "speed", "inference_geo"};

/// Adds the variant that one of those fields names, unless that is the standard service.
inline void addVariant(Variants& variants, std::string_view field, std::string_view value) {
    constexpr std::size_t longestRegion = 16;
    const bool isRegion = field == "inference_geo" && !value.empty() && value.size() <= longestRegion &&
                          value != "global" && value != "not_available";
    const bool isVariant = isRegion || value == "priority" || value == "flex" || value == "fast";
    if (isVariant && variants.size() < variantFields.size() && !std::ranges::contains(variants, value)) {
        variants.emplace_back(value);
    }
}

} // namespace headgate
