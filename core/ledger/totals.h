#pragma once

#include "core/policy/scope.h"

namespace headgate {

/// After its end, because calls in flight are booked to the period of their admission.
constexpr Duration periodStillMovesFor = 15min;

/// How long the ledger keeps users' days, and all else.
constexpr int userDaysKept = 35;
constexpr int totalDaysKept = 397;

struct Totals {
    std::int64_t requests = 0;
    std::int64_t refused = 0;
    std::int64_t failed = 0; ///< Requests that the relay answered with an error, or not at all.
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    Money spent; ///< Includes the next two.
    Money estimated;
    Money unconfirmed;
    TokenCount cacheWrite = 0;
    TokenCount reasoning = 0;
    Money fees; ///< Part of what is spent.

    TokenCount tokens() const { return input + output; }

    /// With a sign of -1, subtracts.
    Totals& add(const Totals& other, std::int64_t sign = 1);
    bool operator==(const Totals&) const = default;
};

/// The calls that are alike in all that its account tells apart. The other names are empty.
struct LedgerRow {
    std::string model;
    /// Set on the rows of a user's own calls, and on those of groups.
    std::optional<std::string> plan;
    std::optional<std::string> team;
    Totals totals;
    std::string service;
    std::string key;
    std::string tag;
    std::string relay;
    bool isTest = false;
};

/// The sum of a subject's rows. For a user, calls that its service key made for others are left out.
Totals totalOf(const Subject& subject, const std::vector<LedgerRow>& rows);

/// From everyone's rows.
Totals totalOfModel(const std::vector<LedgerRow>& everyone, const std::string& model);

} // namespace headgate
