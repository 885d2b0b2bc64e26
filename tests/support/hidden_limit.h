#pragma once

#include "core/base/time.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace headgate::test {

/// A relay's own limit on calls a second, of which it says nothing until it is passed.
class HiddenLimit {
public:
    enum class Kind { Bucket, Window };

    /// Either allows a second's worth at once.
    HiddenLimit(Kind kind, double rate) : perSecond(rate), kind_(kind), tokens_(rate) {}

    bool accepts(Instant now) {
        tokens_ = std::min(tokens_ + toSeconds(now - std::exchange(last_, now)) * perSecond, perSecond);
        while (!accepted_.empty() && accepted_.front() + 1s <= now) {
            accepted_.pop_front();
        }
        if (kind_ == Kind::Bucket ? tokens_ < 1 : static_cast<double>(accepted_.size()) >= perSecond) {
            return false;
        }
        --tokens_;
        accepted_.push_back(now);
        return true;
    }

    double perSecond;

private:
    Kind kind_;
    double tokens_;
    Instant last_;
    std::deque<Instant> accepted_;
};

} // namespace headgate::test
