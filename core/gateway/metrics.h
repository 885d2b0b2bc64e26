#pragma once

#include "core/limiter/steps.h"

namespace headgate {

/// One gateway's counts, for Prometheus. No label names a user, so their number stays small.
class Metrics {
    struct Families;
    struct OfModel;

public:
    using InFlight = std::shared_ptr<void>;

    /// For one thread. A recorder without metrics does nothing.
    class Recorder {
    public:
        explicit Recorder(Metrics* metrics);
        ~Recorder();
        Recorder(const Recorder&) = delete;
        Recorder& operator=(const Recorder&) = delete;

        void count(const std::string& model, const Bill& bill, Money held, const CallStory& story);

        /// A call counts as in flight for as long as the result lives.
        InFlight inFlight();

    private:
        Families* families_;
        std::map<std::string, std::unique_ptr<OfModel>> models_;
    };

    Metrics();
    ~Metrics();
    Metrics(const Metrics&) = delete;
    Metrics& operator=(const Metrics&) = delete;

    /// In Prometheus's text format.
    std::string text(std::int64_t waiting) const;

private:
    std::unique_ptr<Families> families_;
};

} // namespace headgate
