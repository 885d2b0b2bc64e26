#pragma once

#include "core/demo/simulated_relay.h"

#include <mutex>

namespace headgate::test {

/// A simulated relay that records what it is sent and what it bills. Unless told otherwise, it bills 100
/// tokens in and 10 out.
class TestRelay {
public:
    struct Received {
        std::string body;
        std::string model;
        std::string prompt;
        std::string target;
        Headers headers;
        RelayAnswer answer;
    };

    using Adjust = std::function<void(RelayAnswer&, const ApiRequest&)>;

    TestRelay();

    ApiTarget target() const { return relay_.target(); }
    void release() { relay_.release(); }

    /// Applies to every later call.
    void adjust(Adjust change);

    /// Makes every later answer wait for release(), after so many chunks.
    void pause(TokenCount afterChunks = 0);

    /// The prompts that it was sent, in order, with commas between.
    std::string prompts() const;

    std::vector<Received> received() const;
    int count() const;

private:
    mutable std::mutex mutex_;
    Adjust adjust_;
    std::vector<Received> received_;
    SimulatedRelay relay_;
};

} // namespace headgate::test
