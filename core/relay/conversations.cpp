#include "core/relay/conversations.h"

#include <utility>

namespace headgate {
namespace {

constexpr std::size_t entriesPerGeneration = 50'000;
constexpr TokenCount leastBytesRemembered =
    1024; // A token a byte costs a shorter conversation next to nothing.

bool isWorthRemembering(const InputSize& size) {
    return size.text.atMost() >= leastBytesRemembered || !size.isOnlyText();
}

/// A conversation's text as it is measured differs a little with the shape in which a client sends it.
bool isAboutAsLong(TokenCount bytes, TokenCount other) {
    constexpr TokenCount slack = 64;
    return std::abs(bytes - other) <= slack;
}

} // namespace

std::optional<Conversations::Match> Conversations::find(std::uint64_t owner, const Demand& demand) const {
    for (auto prefix = demand.prefixes.rbegin();
         prefix != demand.prefixes.rend() && isWorthRemembering(prefix->size); ++prefix) {
        for (const Entries* entries : {&newer_, &older_}) {
            if (const auto found = entries->find(prefix->hash ^ owner);
                found != entries->end() && isAboutAsLong(found->second.bytes, prefix->size.text.atMost())) {
                return Match{&*prefix, found->second.seen};
            }
        }
    }
    return std::nullopt;
}

void Conversations::add(std::uint64_t owner, const Demand& demand, const SeenInput& seen) {
    if (demand.prefixes.empty() || !isWorthRemembering(demand.prefixes.back().size)) {
        return;
    }
    if (newer_.size() >= entriesPerGeneration) {
        older_ = std::exchange(newer_, {});
    }
    const Prefix& whole = demand.prefixes.back();
    newer_[whole.hash ^ owner] = {whole.size.text.atMost(), seen};
}

} // namespace headgate
