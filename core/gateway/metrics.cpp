#include "core/gateway/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace headgate {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;

struct Metrics::Families {
    prometheus::Registry registry;

    Family<Counter>& counter(const std::string& name, const std::string& help) {
        return prometheus::BuildCounter().Name("headgate_" + name + "_total").Help(help).Register(registry);
    }
    Family<Histogram>& seconds(const std::string& name, const std::string& help) {
        return prometheus::BuildHistogram()
            .Name("headgate_" + name + "_seconds")
            .Help(help)
            .Register(registry);
    }
    Gauge& gauge(const std::string& name, const std::string& help) {
        return prometheus::BuildGauge().Name("headgate_" + name).Help(help).Register(registry).Add({});
    }

    Family<Counter>& calls = counter("calls", "Calls, by how they ended");
    Family<Counter>& refusals = counter("refusals", "Refused calls, by their error code");
    Family<Counter>& retries = counter("retries", "Tries after a call's first");
    Family<Counter>& tokens = counter("tokens", "Tokens booked; the cached ones are part of the input");
    Family<Counter>& spend = counter("spend_usd", "Dollars booked; the ledger has the exact figure");
    Family<Counter>& overHold = counter("over_hold", "Calls that cost more than they held");
    Family<Histogram>& wait = seconds("wait", "Time that calls waited for limits and between tries");
    Family<Histogram>& relay = seconds("relay", "Time from sending a call to the end of its reply");
    Family<Histogram>& firstToken =
        seconds("first_token", "Time from sending a stream's call to its first output");
    Gauge& inFlight = gauge("in_flight", "Calls at a relay");
    Gauge& waiting = gauge("waiting", "Calls that wait for a limit");
};

/// Looking a series up takes a lock and a hash of its labels, so each thread does that once.
struct Metrics::OfModel {
    OfModel(Families& all, const std::string& name)
        : input(all.tokens.Add({{"model", name}, {"kind", "input"}})),
          cached(all.tokens.Add({{"model", name}, {"kind", "cached"}})),
          output(all.tokens.Add({{"model", name}, {"kind", "output"}})),
          spend(all.spend.Add({{"model", name}})), retries(all.retries.Add({{"model", name}})),
          overHold(all.overHold.Add({{"model", name}})), wait(timing(all.wait, name)),
          relay(timing(all.relay, name)), firstToken(timing(all.firstToken, name)) {
        for (const Outcome outcome : {Outcome::Reported, Outcome::Estimated, Outcome::Unconfirmed,
                                      Outcome::Failed, Outcome::Refused}) {
            calls.push_back(&all.calls.Add({{"model", name}, {"outcome", outcomeWords[outcome]}}));
        }
    }

    static Histogram& timing(Family<Histogram>& family, const std::string& name) {
        return family.Add({{"model", name}}, Histogram::BucketBoundaries{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5,
                                                                         5, 10, 30, 60, 300});
    }

    Counter& input;
    Counter& cached;
    Counter& output;
    Counter& spend;
    Counter& retries;
    Counter& overHold;
    Histogram& wait;
    Histogram& relay;
    Histogram& firstToken;
    std::vector<Counter*> calls;
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

std::string Metrics::text(std::int64_t waiting) const {
    families_->waiting.Set(static_cast<double>(waiting));
    return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

Metrics::Recorder::Recorder(Metrics* metrics)
    : families_(metrics == nullptr ? nullptr : metrics->families_.get()) {}

Metrics::Recorder::~Recorder() = default;

void Metrics::Recorder::count(const std::string& model, const Bill& bill, Money held,
                              const CallStory& story) {
    if (families_ == nullptr) {
        return;
    }
    std::unique_ptr<OfModel>& series = models_[model];
    if (!series) {
        series = std::make_unique<OfModel>(*families_, model);
    }
    series->calls.at(static_cast<std::size_t>(bill.outcome))->Increment();
    series->wait.Observe(toSeconds(story.waited));
    if (bill.outcome == Outcome::Refused) {
        families_->refusals.Add({{"code", story.errorCode}}).Increment();
        return;
    }
    series->input.Increment(static_cast<double>(bill.usage.input));
    series->cached.Increment(static_cast<double>(bill.usage.cached));
    series->output.Increment(static_cast<double>(bill.usage.output));
    series->spend.Increment(bill.cost.dollars());
    series->retries.Increment(static_cast<double>(story.setbacks.size()));
    series->overHold.Increment(bill.cost > held ? 1 : 0);
    if (story.took > 0s) {
        series->relay.Observe(toSeconds(story.took));
    }
    if (story.firstToken) {
        series->firstToken.Observe(toSeconds(*story.firstToken));
    }
}

Metrics::InFlight Metrics::Recorder::inFlight() {
    if (families_ == nullptr) {
        return nullptr;
    }
    families_->inFlight.Increment();
    return std::shared_ptr<Gauge>(&families_->inFlight, [](Gauge* gauge) { gauge->Decrement(); });
}

} // namespace headgate
