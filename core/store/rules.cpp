#include "core/store/rules.h"

namespace headgate {

const Block* Rules::blockOn(const Subject& subject, Instant now) const {
    const auto found = blocks.find(subject);
    return found != blocks.end() && now < found->second.endsAt.value_or(Instant::max()) ? &found->second
                                                                                        : nullptr;
}

} // namespace headgate
