#include "core/monitor/monitor.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration redisTimeout = 3s;
constexpr Duration usualInterval = 200ms;
constexpr Duration steadyTrafficInterval = 500ms;
constexpr Duration totalsInterval = 50ms;
constexpr Duration searchingInterval = 1ms;
constexpr Duration failingInterval = 1s;
constexpr Duration minimisedInterval = 5s;
constexpr std::size_t callsSampled = 300;

} // namespace

Monitor::Monitor(const Executor& executor, WorkspaceAddress address, WatchRules rules, Publish publish)
    : workspace_(std::move(address), redisTimeout), publish_(std::move(publish)), wake_(executor),
      reading_(executor), pages_(workspace_, std::move(rules)) {}

void Monitor::start() {
    reading_.spawn(run());
}

Task<> Monitor::stop() {
    stopping_ = true;
    workspace_.redis().shutDown();
    wake_.notify();
    co_await reading_.join();
}

void Monitor::setQuery(PageQuery query) {
    query_ = std::move(query);
    refreshNow();
}

void Monitor::setWatchRules(WatchRules rules) {
    pages_.setWatchRules(std::move(rules));
    refreshNow();
}

Task<> Monitor::run() {
    Snapshot lastGood;
    Stopwatch sinceGood;
    while (!stopping_) {
        const PageQuery query = query_;
        Duration pause =
            query == PageQuery(StatusQuery{.isMinimised = true}) ? minimisedInterval : usualInterval;
        Snapshot snapshot;
        try {
            lastGood = co_await read(query);
            sinceGood = {};
            snapshot = lastGood;
            if (const auto calls = snapshot.result<CallsResult>();
                calls && calls->list.isSearching && !calls->query.isStopped) {
                pause = searchingInterval;
            }
        } catch (const std::exception& error) {
            Status stale = *lastGood.status;
            stale.state = dynamic_cast<const RedisDenied*>(&error) != nullptr ? Status::State::Denied
                                                                              : Status::State::Disconnected;
            stale.problem = error.what();
            stale.age = sinceGood.elapsed();
            snapshot = {std::make_shared<const Status>(std::move(stale)), lastGood.page};
            pause = std::max(pause, failingInterval);
        }
        if (!stopping_) {
            publish_(snapshot);
            if (followsTotals_ && snapshot.status == lastGood.status &&
                std::holds_alternative<OverviewQuery>(query)) {
                co_await followTotals(snapshot);
            } else {
                co_await wake_.wait(pause);
            }
        }
    }
}

// Reading and drawing today's totals costs little, so they do not wait for the next whole reading. While
// they move at every look, no single call would show in the charts, and whole readings are further apart.
Task<> Monitor::followTotals(Snapshot snapshot) {
    Duration interval = steadyTrafficInterval;
    for (Duration waited = totalsInterval; !co_await wake_.wait(totalsInterval) && waited < interval;
         waited += totalsInterval) {
        try {
            const Totals today =
                totalOf({}, co_await readLedger(workspace_, dayName(workspace_.minute().day), {}));
            if (today == snapshot.status->headline.today) {
                interval = usualInterval;
            } else if (!stopping_) {
                auto status = std::make_shared<Status>(*snapshot.status);
                status->headline.today = today;
                snapshot.status = std::move(status);
                publish_(snapshot);
            }
        } catch (const Error&) {
            co_return; // The whole reading says why.
        }
    }
}

Task<Snapshot> Monitor::read(const PageQuery& query) {
    Status status{.state = Status::State::Live};
    followsTotals_ = false;
    status.at = co_await workspace_.askTime();
    PageResult page;
    try {
        page = co_await readWorkspace(query, status);
    } catch (const NoWorkspace&) {
        status.state = Status::State::NoWorkspace;
    }
    if (status.state == Status::State::NoWorkspace) {
        page = co_await pages_.readWatchedOnly(query, status);
    }
    Snapshot snapshot{std::make_shared<const Status>(std::move(status)),
                      std::make_shared<const PageResult>(std::move(page))};
    co_return snapshot;
}

Task<PageResult> Monitor::readWorkspace(const PageQuery& query, Status& status) {
    std::vector<std::string> users = sampledUsers_;
    if (std::string selected = PageReader::userOf(query); !selected.empty()) {
        users.push_back(std::move(selected));
    }
    Survey survey = co_await takeSurvey(workspace_, std::move(users));
    // A user who is only selected, and has not called today, has no place in the charts.
    std::erase_if(survey.sample.users, [&](const Sample::Line& user) { return user.today == Totals(); });

    const std::vector<const Sample*> samples = co_await pages_.recentSamples(query, survey);
    if (callsDue_.isDue(status.at)) {
        recentCalls_ = co_await recentCalls(workspace_, callsSampled);
    }
    if (alertsDue_.isDue(status.at)) {
        alerts_ = co_await alertMonitor_.read(workspace_, survey);
    }
    sampledUsers_.clear();
    if (samples.size() > 1 && !survey.inspection.gateways.empty()) {
        std::ranges::transform(samples[samples.size() - 2]->users, std::back_inserter(sampledUsers_),
                               &Sample::Line::name);
    }

    followsTotals_ = survey.inspection.lapsed.empty(); // The ledger lacks those.
    co_await usualDays_.refresh(workspace_, survey.inspection);
    const Outlook outlook(samples, recentCalls_, *survey.inspection.rules, usualDays_);
    status.rules = survey.inspection.rules;
    status.gateways = survey.inspection.gateways;
    status.alerts = alerts_;
    status.headline = outlook.headline(survey.inspection);
    std::ranges::transform(survey.sample.users, std::back_inserter(status.activeUsers), Subject::ofUser,
                           &Sample::Line::name);
    const PageReader::Live live{survey, outlook, status};
    co_return co_await pages_.read(query, live);
}

} // namespace headgate
