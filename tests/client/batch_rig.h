#pragma once

#include "core/client/batch_run.h"
#include "core/client/results_file.h"
#include "tests/support/check.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_gateway.h"

namespace headgate::test {

constexpr const char* resultsName = "p.results.jsonl";

/// A text file of prompts, and a gateway to send them through.
struct BatchRig : TestGateway {
    explicit BatchRig(int prompts, const std::string& policy = "") : TestGateway(withModels(policy)) {
        order.file = folder.write("p.txt", numberedPrompts(prompts));
        order.resultsPath = resultsPathFor(order.file);
        order.defaults.model = "m";
        order.defaults.maxTokens = 10;
    }

    void start(std::int64_t concurrency = 1) {
        const BatchPlanPtr plan = planBatch(order, nullptr);
        results = plan->earlier;
        run.emplace(plan, BatchPace{concurrency}, target);
    }
    BatchProgress poll() { return run->poll(results); }
    BatchProgress finish() {
        if (!QTest::qWaitFor([&] { return poll().state == BatchProgress::State::Ended; }, 30'000)) {
            throw Error("The run does not end.");
        }
        return poll();
    }
    BatchProgress runAll(std::int64_t concurrency = 1) {
        start(concurrency);
        return finish();
    }
    std::string objection() const {
        return failureOf<BadInput>([&] { planBatch(order, nullptr); });
    }
    QString statuses() const { return folder.column(resultsName, "status").join(' '); }

    ApiTarget target{gateway->url(), key};
    ScratchFolder folder;
    BatchOrder order;
    BatchResults results;
    std::optional<BatchRun> run;
};

} // namespace headgate::test
