#pragma once

#include "core/demo/simulated_relay.h"

#include <random>

// The Demo's story: steady users, a batch job that runs away and drains a bucket, and a relay that now and
// then pushes back. Its times count from the Demo's start, so its history lies at negative ones.
namespace headgate {

struct Actor {
    std::string user;
    std::string model;
    double callsPerMinute = 0;
    TokenCount input = 0;
    bool runsAway = false;

    double callsPerMinuteAt(Duration time) const;

    /// `bulk` multiplies the size of the prompt.
    std::string requestBody(double bulk = 1) const;
};

const std::vector<Actor>& demoCast();
std::string demoPolicyText();

class Story {
public:
    /// How many calls an actor starts in a span that begins at `time`, at a share of its usual rate.
    int callsDuring(const Actor& actor, Duration time, Duration span, double share = 1);

    /// A number near 1 by which to vary a size.
    double variation();

    /// As a real model might answer.
    RelayAnswer answer(const ApiRequest& request, Duration time);

private:
    std::mt19937 random_{std::random_device()()};
};

/// A relay that follows the story from now on.
SimulatedRelay::Behaviour storyBehaviour();

/// A relay that answers every call at once.
SimulatedRelay::Behaviour instantBehaviour();

} // namespace headgate
