#include "tests/support/test_relay.h"

namespace headgate::test {

TestRelay::TestRelay()
    : relay_({.host = "127.0.0.1"}, "relay-secret", [this](const ApiRequest& request, const HttpHead& head) {
          const std::scoped_lock lock(mutex_);
          RelayAnswer answer = RelayAnswer::of(request, 10);
          answer.usage.input = 100;
          if (adjust_) {
              adjust_(answer, request);
          }
          received_.push_back(
              {request.body, request.model, request.prompt, head.target, head.headers, answer});
          return answer;
      }) {}

void TestRelay::adjust(Adjust change) {
    const std::scoped_lock lock(mutex_);
    adjust_ = std::move(change);
}

void TestRelay::pause(TokenCount afterChunks) {
    adjust([afterChunks](RelayAnswer& answer, const ApiRequest&) { answer.pausesAfter = afterChunks; });
}

std::string TestRelay::prompts() const {
    std::vector<std::string> all;
    for (const Received& each : received()) {
        all.push_back(each.prompt);
    }
    return joined(all);
}

std::vector<TestRelay::Received> TestRelay::received() const {
    const std::scoped_lock lock(mutex_);
    return received_;
}

int TestRelay::count() const {
    const std::scoped_lock lock(mutex_);
    return static_cast<int>(received_.size());
}

} // namespace headgate::test
