#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headgate {

/// Reads a number that is not negative, exactly, as a count of 10^-places: "2.5" with 3 places is 2500.
/// Takes exponents ("1e6"), the suffixes k and M, and separators between thousands where they cannot be
/// a decimal mark. Throws BadInput rather than round or guess.
std::int64_t parseDecimal(std::string_view text, int places);

/// A number that need not be exact, to six places.
double parseFactor(const std::string& text);
std::string factorText(double factor);

/// From 0 to 1, written as "0.8" or "80%".
double parseShare(const std::string& text);

/// The inverse of parseDecimal, without trailing zeros beyond `leastPlaces`.
std::string decimalText(std::int64_t scaled, int places, int leastPlaces = 0);

/// "1234567.5" becomes "1,234,567.5".
std::string groupThousands(std::string number);

} // namespace headgate
