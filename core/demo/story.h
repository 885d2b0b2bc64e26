#pragma once

#include "core/demo/cast.h"
#include "core/demo/simulated_relay.h"

#include <random>

// The Demo's present: steady users, a batch job that runs away and drains a bucket, and a relay that now and
// then pushes back. Its times count from the Demo's start, so the last minutes lie at negative ones.
namespace headgate {

class Story {
public:
    /// How many calls an actor starts in a span that begins at `time`, which is `wallTime` in the policy's
    /// zone.
    int callsDuring(const Actor& actor, Duration time, WallTime wallTime, Duration span);

    /// A number near 1 by which to vary a size.
    double variation();

    /// As a real model might answer, if the prompt were `size` times as long.
    RelayAnswer answer(const ApiRequest& request, Duration time, double size = 1);

private:
    double chance() { return std::uniform_real_distribution()(random_); }

    std::mt19937 random_{std::random_device()()};
    std::map<const Actor*, double> callsDue_;
    int callsWhileBusy_ = 0;
};

/// A relay that follows the story from now on.
SimulatedRelay::Behaviour storyBehaviour();

/// A relay that answers every call at once.
SimulatedRelay::Behaviour instantBehaviour();

} // namespace headgate
