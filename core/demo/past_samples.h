#pragma once

#include "core/ledger/sample.h"

namespace headgate {

/// Keeps the running totals of summed calls, and makes the samples that a gateway would have taken of them.
class PastSamples {
public:
    struct Tally {
        Scope scope;
        Totals month;
        Totals today;
        Totals sinceSample;
    };

    /// The policy must outlive this.
    explicit PastSamples(const Policy& policy) : policy_(policy) {}

    /// The tallies in which a caller's calls to a model count.
    std::vector<Tally*> talliesOf(const Caller& caller, const std::string& model);
    static void count(std::span<Tally* const> tallies, const Totals& used);

    void beginDay(QDate day);

    /// `span` is the time since the last sample.
    Sample take(Instant at, Duration span);

private:
    const Policy& policy_;
    std::string day_;
    std::map<Subject, Tally> tallies_;
};

} // namespace headgate
