#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace headgate {

/// US dollars as a whole number of nano-dollars, so that sums are exact.
class Money {
public:
    static constexpr int places = 9;
    static constexpr std::int64_t nanosPerDollar = 1'000'000'000;

    constexpr Money() = default;
    static constexpr Money fromNanos(std::int64_t nanos) { return Money(nanos); }
    static constexpr Money fromDollars(std::int64_t dollars) { return Money(dollars * nanosPerDollar); }

    /// Reads "2.50" or "$2.50" exactly. Throws BadInput.
    static Money parse(std::string_view text);

    constexpr std::int64_t nanos() const { return nanos_; }

    /// For drawing only: a double cannot hold every amount.
    double dollars() const { return static_cast<double>(nanos_) / nanosPerDollar; }

    /// Exact and plain, for programs: "0.0005".
    std::string decimal() const;

    /// Exact, for sentences: "$1,200.50".
    std::string text() const;

    constexpr Money& operator+=(Money other) {
        nanos_ += other.nanos_;
        return *this;
    }
    friend constexpr Money operator+(Money a, Money b) { return a += b; }
    friend constexpr Money operator-(Money a, Money b) { return Money(a.nanos_ - b.nanos_); }
    constexpr auto operator<=>(const Money&) const = default;

private:
    constexpr explicit Money(std::int64_t nanos) : nanos_(nanos) {}

    std::int64_t nanos_ = 0;
};

/// Lua counts in doubles, which are exact up to 2^53 nano-dollars: a little over this.
constexpr Money largestBudget = Money::fromDollars(9'000'000);

} // namespace headgate
