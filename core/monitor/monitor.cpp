#include "core/monitor/monitor.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration redisTimeout = 3s;
constexpr Duration usualInterval = 200ms;
constexpr Duration failingInterval = 1s;
constexpr Duration minimisedInterval = 5s;
constexpr Duration slowPartsInterval = 1s;
constexpr std::size_t callsSampled = 300;

/// Whether something last done at `last` is due again; if so, it now counts as done.
bool isDue(Instant& last, Instant now, Duration interval) {
    const bool due = std::chrono::abs(now - last) >= interval;
    last = due ? now : last;
    return due;
}

void addLiveFigures(Snapshot& snapshot, const Survey& live, const View& view) {
    const Inspection& inspection = live.inspection;
    snapshot.rules = inspection.rules;
    snapshot.gateways = inspection.gateways;
    snapshot.places = inspection.load.places;
    snapshot.todayByModel = inspection.subjects.front().today;
    snapshot.budgetUsed = Inspection{.subjects = {inspection.subjects.front()}}.mostUsedBudget();
    std::ranges::transform(live.sample.users, std::back_inserter(snapshot.activeUsers), &Sample::Line::name);
    for (const SubjectReading& reading : inspection.subjects) {
        if (reading.subject.kind == Subject::Kind::Model) {
            snapshot.models.push_back(reading);
        } else if (reading.subject == Subject{Subject::Kind::User, view.userInFocus}) {
            snapshot.userInFocus = reading;
        }
    }
}

} // namespace

Monitor::Monitor(const Executor& executor, WorkspaceAddress address, WatchRules rules, Publish publish)
    : workspace_(std::move(address), redisTimeout), publish_(std::move(publish)), wake_(executor),
      reading_(executor), charts_(workspace_), watch_(workspace_.redis(), std::move(rules)) {}

void Monitor::start() {
    reading_.spawn(keepReading());
}

Task<> Monitor::stop() {
    stopping_ = true;
    workspace_.redis().shutDown();
    wake_.notify();
    co_await reading_.join();
}

void Monitor::setView(View view) {
    view_ = std::move(view);
    refreshNow();
}

void Monitor::setWatchRules(WatchRules rules) {
    watch_.setRules(std::move(rules));
    refreshNow();
}

Task<> Monitor::keepReading() {
    SnapshotPtr lastGood = std::make_shared<const Snapshot>();
    Stopwatch sinceGood;
    while (!stopping_) {
        const View view = view_;
        auto snapshot = std::make_shared<Snapshot>();
        Duration pause = view.isMinimised ? minimisedInterval : usualInterval;
        try {
            co_await read(*snapshot, view);
            lastGood = snapshot;
            sinceGood = {};
        } catch (const std::exception& error) {
            *snapshot = *lastGood;
            snapshot->state = dynamic_cast<const RedisDenied*>(&error) != nullptr
                                  ? Snapshot::State::Denied
                                  : Snapshot::State::Disconnected;
            snapshot->problem = error.what();
            snapshot->age = sinceGood.elapsed();
            pause = std::max(pause, failingInterval);
        }
        if (!stopping_) {
            publish_(snapshot);
            co_await wake_.wait(pause);
        }
    }
}

Task<> Monitor::read(Snapshot& snapshot, const View& view) {
    snapshot.at = co_await workspace_.askTime();
    snapshot.view = view;
    snapshot.hasCharts = view.showsCharts && !view.isMinimised;
    // For watched keys, which have no time zone. A workspace's charts go by its own.
    static const Calendar utc("UTC");
    std::tie(snapshot.charts.from, snapshot.charts.to) = view.range.at(snapshot.at, utc);
    snapshot.charts.grouping = view.grouping;
    snapshot.state = Snapshot::State::Live;
    try {
        co_await readWorkspace(snapshot, view);
    } catch (const NoWorkspace&) {
        snapshot.state = Snapshot::State::NoWorkspace;
    }
    co_await watch_.read(snapshot, view);
}

Task<> Monitor::readWorkspace(Snapshot& snapshot, const View& view) {
    std::vector<std::string> users = sampledUsers_;
    if (!view.userInFocus.empty()) {
        users.push_back(view.userInFocus);
    }
    Survey live = co_await takeSurvey(workspace_, std::move(users));
    // A user who is only being looked at has no place in the charts.
    std::erase_if(live.sample.users, [&](const Sample::Line& user) { return user.today == Totals(); });

    const std::vector<const Sample*> samples = co_await charts_.recentSamples(live, view);
    if (isDue(callsReadAt_, snapshot.at, slowPartsInterval)) {
        recentCalls_ = co_await recentCalls(workspace_, callsSampled);
    }
    if (isDue(alertsReadAt_, snapshot.at, slowPartsInterval)) {
        alerts_ = co_await alertMonitor_.read(workspace_, live);
    }
    sampledUsers_.clear();
    if (samples.size() > 1 && !live.inspection.gateways.empty()) {
        std::ranges::transform(samples[samples.size() - 2]->users, std::back_inserter(sampledUsers_),
                               &Sample::Line::name);
    }

    const Outlook outlook(samples, recentCalls_);
    addLiveFigures(snapshot, live, view);
    snapshot.headline = outlook.headline(live.inspection);
    snapshot.alerts = alerts_;
    if (view.isMinimised) {
        co_return;
    }
    co_await readLists(snapshot, view, live);
    if (view.showsCharts && view.grouping != Grouping::ByWatchedKey) {
        co_await charts_.read(snapshot, view, live, outlook, journal_);
    }
    if (view.showsAllUsers) {
        co_await otherUsers_.readSlice(workspace_, snapshot.rules, view.bucketFilter);
    }
    listBuckets(snapshot, view, live.inspection, outlook);
}

Task<> Monitor::readLists(Snapshot& snapshot, const View& view, const Survey& live) {
    std::optional<Instant> journalFrom = ChartReader::needsJournalFrom(view, live);
    if (view.showsCalls && !journalFrom) {
        const bool hasEnough = journal_.calls().size() >= JournalCache::mostCallsListed;
        journalFrom =
            hasEnough ? Instant::max() : view.calls.ended.value_or(std::pair<Instant, Instant>()).first;
    }
    if (journalFrom) {
        co_await journal_.refresh(workspace_, view.calls, *journalFrom);
    } else {
        journal_ = {};
    }
    if (view.showsCalls) {
        snapshot.calls.assign(journal_.calls().begin(), journal_.calls().end());
        snapshot.isSearchingCalls = journal_.isSearching();
    }
    if (view.users) {
        snapshot.users = co_await users_.read(workspace_, snapshot.rules, view);
    }
    if (view.showsRoutes) {
        snapshot.routing = co_await readRoutingReport(workspace_, snapshot.rules);
    }
    if (view.showsUnconfirmed) {
        if (isDue(unconfirmedReadAt_, snapshot.at, slowPartsInterval)) {
            const QDate today = snapshot.rules->calendar.dateAt(snapshot.at);
            unconfirmed_ = co_await unconfirmedSpend_.read(workspace_, today);
        }
        snapshot.unconfirmed = unconfirmed_;
    }
}

void Monitor::listBuckets(Snapshot& snapshot, const View& view, const Inspection& live,
                          const Outlook& outlook) const {
    struct Candidate {
        const BucketReading* bucket;
        bool isLive;
        double fill;
    };
    std::vector<Candidate> candidates;
    const auto consider = [&](const std::vector<BucketReading>& buckets, bool isLive) {
        for (const BucketReading& bucket : buckets) {
            if (matchesFilter(bucket, view.bucketFilter)) {
                candidates.push_back({&bucket, isLive, bucket.fill()});
            }
        }
    };
    for (const SubjectReading& subject : live.subjects) {
        consider(subject.buckets, true);
    }
    for (auto user = otherUsers_.kept().begin(); view.showsAllUsers && user != otherUsers_.kept().end();
         ++user) {
        if (std::ranges::find(live.subjects, user->first, &SubjectReading::subject) == live.subjects.end()) {
            consider(user->second, false);
        }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::fill);
    const std::size_t shown = std::min(candidates.size(), Snapshot::mostBuckets);
    snapshot.bucketsLeftOut += candidates.size() - shown + (view.showsAllUsers ? otherUsers_.leftOut() : 0);
    for (const auto& [bucket, isLive, fill] : std::span(candidates).first(shown)) {
        snapshot.buckets.push_back(isLive ? outlook.statusOf(*bucket) : BucketStatus{*bucket});
    }
}

} // namespace headgate
