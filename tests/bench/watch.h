#pragma once

namespace headgate::test {

/// Times the search for 10,000 limiter keys among a million others, and prints the figures.
void benchWatching();

} // namespace headgate::test
