#include "core/base/decimal.h"

#include "core/base/error.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr int mostDigits = 18; // Always fits 64 bits.

void refuseIfAmbiguous(std::string_view text, int places) {
    static const RE2 commaOrDecimalMark(R"(\s*[1-9]\d{0,2},\d{3}\s*)");
    static const RE2 pointOrSeparator(R"(\s*[1-9]\d{0,2}\.\d{3}\s*)");
    if (RE2::FullMatch(text, places > 0 ? commaOrDecimalMark : pointOrSeparator)) {
        throw BadInput("'{}' can be read in two ways; leave out separators between thousands, and use a "
                       "point for decimals.",
                       text);
    }
}

} // namespace

std::int64_t parseDecimal(std::string_view text, int places) {
    static const RE2 shape(R"(\s*\+?(\d*|[1-9]\d{0,2}(?:[,_' \x{A0}\x{202F}]\d{3})+)(?:\.(\d*))?)"
                           R"((?:[eE]([-+]?\d{1,2}))?\s*([kKM]?)\s*)");
    std::string digits;
    std::string fraction;
    std::string exponent;
    std::string suffix;
    if (text.starts_with('-')) {
        throw BadInput("'{}' is negative; write zero or more.", text);
    }
    if (!RE2::FullMatch(text, shape, &digits, &fraction, &exponent, &suffix) ||
        (digits.empty() && fraction.empty())) {
        throw BadInput("'{}' is not a number; write it like 1500, 2.5 or 150k.", text);
    }
    refuseIfAmbiguous(text, places);

    std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
    digits += fraction;
    digits.erase(0, digits.find_first_not_of('0'));
    if (digits.empty()) {
        return 0;
    }
    int shift = places - static_cast<int>(fraction.size()) + (exponent.empty() ? 0 : std::stoi(exponent));
    if (!suffix.empty()) {
        shift += suffix == "M" ? 6 : 3;
    }
    for (; shift < 0 && digits.back() == '0'; ++shift) {
        digits.pop_back();
    }
    if (shift < 0) {
        throw places == 0 ? BadInput("'{}' is not a whole number.", text)
                          : BadInput("'{}' has more than {} decimal places; round it.", text, places);
    }
    if (std::ssize(digits) + shift > mostDigits) {
        throw BadInput("'{}' is too large.", text);
    }
    return std::stoll(digits.append(static_cast<std::size_t>(shift), '0'));
}

double parseFactor(const std::string& text) {
    return static_cast<double>(parseDecimal(text, 6)) / 1e6;
}

std::string factorText(double factor) {
    return decimalText(std::llround(factor * 1e6), 6);
}

double parseShare(const std::string& text) {
    const double share = text.ends_with('%')
                             ? static_cast<double>(parseDecimal(text.substr(0, text.size() - 1), 4)) / 1e6
                             : parseFactor(text);
    if (share > 1) {
        throw BadInput("'{}' is not a share; write it from 0 to 1, such as 0.8 for 80%.", text);
    }
    return share;
}

std::string decimalText(std::int64_t scaled, int places, int leastPlaces) {
    std::string text = std::to_string(std::abs(scaled));
    text.insert(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(places + 1 - std::ssize(text), 0)), '0');
    text.insert(text.end() - places, '.');
    for (; places > leastPlaces && text.back() == '0'; --places) {
        text.pop_back();
    }
    if (places == 0) {
        text.pop_back();
    }
    return scaled < 0 ? "-" + text : text;
}

std::string groupThousands(std::string number) {
    const std::size_t first = number.starts_with('-') ? 1 : 0;
    for (std::size_t end = std::min(number.find('.'), number.size()); end > first + 3; end -= 3) {
        number.insert(end - 3, 1, ',');
    }
    return number;
}

} // namespace headgate
