#include "core/monitor/page_reader.h"

#include "core/monitor/routing_report.h"

#include "core/monitor/scoped_headline.h"
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

namespace headgate {
namespace {

/// How long one reading follows the journal's new calls, and how much longer it searches the older ones.
constexpr Duration searchTurn = 75ms;

using BucketsByUser = std::map<Subject, std::vector<BucketReading>>;

ChartQuery chartQueryOf(const UsersQuery& query) {
    return {.range = query.range, .subject = Subject::ofUser(query.selected)};
}

ChartQuery chartQueryOf(const ModelsQuery& query) {
    return {.range = query.range, .needsJournal = true, .hasAllModels = true};
}

std::optional<ChartQuery> chartsWantedBy(const PageQuery& query) {
    if (const auto* overview = std::get_if<OverviewQuery>(&query)) {
        return overview->charts;
    }
    if (const auto* users = std::get_if<UsersQuery>(&query); users != nullptr && !users->selected.empty()) {
        return chartQueryOf(*users);
    }
    const auto* models = std::get_if<ModelsQuery>(&query);
    return models != nullptr ? std::optional(chartQueryOf(*models)) : std::nullopt;
}

/// The survey's buckets, and those of `others` who are not in the survey.
BucketList liveBuckets(const PageReader::Live& live, const std::string& filter = {},
                       const BucketsByUser& others = {}) {
    struct Candidate {
        const BucketReading* bucket;
        bool isLive;
        double fill;
    };
    std::vector<Candidate> candidates;
    const auto consider = [&](const std::vector<BucketReading>& buckets, bool isLive) {
        for (const BucketReading& bucket : buckets) {
            if (matchesFilter(bucket, filter)) {
                candidates.push_back({&bucket, isLive, bucket.fill()});
            }
        }
    };
    const std::vector<SubjectReading>& surveyed = live.survey.inspection.subjects;
    for (const SubjectReading& subject : surveyed) {
        consider(subject.buckets, true);
    }
    for (const auto& [user, buckets] : others) {
        if (!std::ranges::contains(surveyed, user, &SubjectReading::subject)) {
            consider(buckets, false);
        }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::fill);
    const std::size_t shown = std::min(candidates.size(), BucketList::mostOfAKind);
    BucketList list{.leftOut = candidates.size() - shown};
    for (const auto& [bucket, isLive, fill] : std::span(candidates).first(shown)) {
        list.own.push_back(isLive ? live.outlook.statusOf(*bucket) : BucketStatus{*bucket});
    }
    return list;
}

} // namespace

std::string PageReader::userOf(const PageQuery& query) {
    struct UserOf {
        static std::string nameOf(const Subject& subject) {
            return subject.kind == Subject::Kind::User ? subject.qualifiedName() : "";
        }

        std::string operator()(const OverviewQuery& page) const { return nameOf(page.charts.subject); }
        std::string operator()(const UsersQuery& page) const { return page.selected; }
        std::string operator()(const CallsQuery& page) const { return page.selectedUser; }
        std::string operator()(const LimitsQuery& page) const { return nameOf(page.subject); }
        std::string operator()(const TestClientQuery& page) const { return page.user; }
        std::string operator()(const PageQuery& /*other*/) const { return {}; }
    };
    return std::visit(UserOf(), query);
}

Task<std::vector<const Sample*>> PageReader::recentSamples(const PageQuery& query, const Survey& live) {
    return charts_.recentSamples(live, chartsWantedBy(query));
}

Task<PageResult> PageReader::read(const PageQuery& query, const Live& live) {
    const auto* idle = std::get_if<StatusQuery>(&query);
    usedJournal_ = idle != nullptr && idle->isMinimised; // The same page comes back with the window.
    Task<PageResult> reading = std::visit([&](const auto& page) { return readPage(page, live); }, query);
    PageResult result = co_await std::move(reading);
    if (!usedJournal_) {
        journal_ = {};
    }
    co_return result;
}

Task<PageResult> PageReader::readWatchedOnly(const PageQuery& query, Status& status) {
    if (const auto* overview = std::get_if<OverviewQuery>(&query)) {
        OverviewResult result{*overview};
        co_await readWatchedOverview(result, status);
        co_return result;
    }
    const auto* buckets = std::get_if<BucketsQuery>(&query);
    const std::string filter = buckets != nullptr ? buckets->filter : "";
    BucketsResult result;
    co_await readWatched(result.buckets, status, filter);
    co_return buckets != nullptr ? PageResult(std::move(result)) : PageResult();
}

Task<PageResult> PageReader::readPage(const StatusQuery& /*query*/, const Live& /*live*/) {
    co_return PageResult();
}

Task<PageResult> PageReader::readPage(const OverviewQuery& query, const Live& live) {
    OverviewResult result{.query = query, .buckets = liveBuckets(live)};
    if (query.charts.grouping == Grouping::ByWatchedKey) {
        co_await readWatchedOverview(result, live.status);
    } else {
        result.charts = co_await readCharts(query.charts, live);
        co_await readTiles(result, live);
    }
    if (unconfirmedDue_.isDue(live.status.at)) {
        const QDate today = live.status.rules->calendar.dateAt(live.status.at);
        unconfirmed_ = co_await unconfirmedSpend_.read(workspace_, today);
    }
    result.unconfirmed = unconfirmed_;
    co_return result;
}

// Following the journal costs time with each call, so for everyone it is read only while there is a block.
Task<> PageReader::readTiles(OverviewResult& result, const Live& live) {
    const Subject& subject = result.query.charts.subject;
    const Instant minuteAgo = live.survey.sample.at - 1min;
    blockSeenAt_ = live.status.rules->blocks.empty() ? blockSeenAt_ : live.survey.sample.at;
    if (subject == Subject() && (blockSeenAt_ < minuteAgo || live.status.headline.lastMinute.refused == 0)) {
        co_return;
    }
    if (!std::exchange(usedJournal_, true) || journal_.knownFrom() > minuteAgo) {
        const CallQuery calls{.subject = subject};
        co_await journal_.refresh(workspace_, calls, minuteAgo);
    }
    result.lacksLastMinute = journal_.knownFrom() > minuteAgo;
    result.blocked = blockedSince(journal_, minuteAgo);
    if (subject != Subject()) {
        result.scoped = co_await readScopedHeadline(workspace_, live.survey, subject, journal_);
    }
}

Task<PageResult> PageReader::readPage(const BucketsQuery& query, const Live& live) {
    BucketsResult result;
    result.buckets = co_await readAllBuckets(live, query.filter);
    co_await readWatched(result.buckets, live.status, query.filter);
    co_return result;
}

Task<PageResult> PageReader::readPage(const UsersQuery& query, const Live& live) {
    UsersResult result{query};
    UsersOnScreen onScreen = query.onScreen;
    onScreen.names.push_back(query.selected);
    result.list = co_await users_.read(workspace_, live.status.rules, query.list, onScreen);

    ChartQuery charted = chartQueryOf(query);
    charted.isService = result.list.isService(query.selected);
    const std::vector<SubjectReading>& surveyed = live.survey.inspection.subjects;
    const auto user = std::ranges::find(surveyed, charted.subject, &SubjectReading::subject);
    if (!query.selected.empty() && user != surveyed.end()) {
        const ChartsPtr charts = co_await readCharts(charted, live, true);
        result.selected = UsersResult::Selected{user->givenPlan, charts, callList(), liveBuckets(live)};
    }
    co_return result;
}

Task<PageResult> PageReader::readPage(const ModelsQuery& query, const Live& live) {
    const std::vector<SubjectReading>& surveyed = live.survey.inspection.subjects;
    ModelsResult result{.today = live.survey.todayByModel};
    std::ranges::copy_if(surveyed, std::back_inserter(result.models), [](const SubjectReading& each) {
        return each.subject.kind == Subject::Kind::Model;
    });
    const ChartQuery charted = chartQueryOf(query);
    result.charts = co_await readCharts(charted, live);
    co_return result;
}

Task<PageResult> PageReader::readPage(const CallsQuery& query, const Live& live) {
    if (!search_ || search_->query() != query.list) {
        search_ = co_await CallSearch::begin(workspace_, query.list, CallList::mostCalls);
    }
    const Stopwatch searching;
    for (bool hasNewer = true; hasNewer && searching.elapsed() < searchTurn;) {
        hasNewer = co_await search_->stepForward(workspace_);
    }
    while (!query.isStopped && !search_->isDone() && searching.elapsed() < 2 * searchTurn) {
        co_await search_->stepBack(workspace_);
    }
    CallsResult result{
        query,
        {search_->calls(), !search_->isDone(), search_->shareSearched(), search_->span().journalBegins},
        liveBuckets(live)};
    co_return result;
}

Task<PageResult> PageReader::readPage(const LimitsQuery& query, const Live& live) {
    LimitsResult result;
    if (query.subject.kind == Subject::Kind::Plan) { // A plan's form shows the busiest of its users.
        const std::string noFilter;
        result.buckets = co_await readAllBuckets(live, noFilter);
    } else {
        result.buckets = liveBuckets(live);
    }
    co_return result;
}

Task<PageResult> PageReader::readPage(const RoutingQuery& /*query*/, const Live& live) {
    RoutingResult result{.budgetUsed = live.survey.inspection.subjects.front().budgetUsed};
    result.today = co_await readRoutingReport(workspace_, live.status.rules);
    co_return result;
}

Task<PageResult> PageReader::readPage(const TestClientQuery& /*query*/, const Live& live) {
    TestClientResult result{liveBuckets(live), live.survey.inspection.load.tickets};
    co_return result;
}

Task<ChartsPtr> PageReader::readCharts(const ChartQuery& query, const Live& live, bool listsCalls) {
    CallQuery calls{.subject = query.subject};
    if (query.isService) {
        calls = {.filters = {{Dimension::Service, query.subject.name}}};
    }
    if (const std::optional<Instant> from = ChartReader::needsJournalFrom(query, live.survey)) {
        usedJournal_ = true;
        co_await journal_.refresh(workspace_, calls, *from);
    } else if (listsCalls) {
        usedJournal_ = true;
        const Instant until = journal_.calls().size() >= CallList::mostCalls ? Instant::max() : Instant();
        co_await journal_.refresh(workspace_, calls, until);
    }
    Charts charts{.grouping = query.grouping, .subject = query.subject};
    co_await charts_.read(charts, query, live.survey, live.outlook, live.status.headline, journal_);
    co_return std::make_shared<const Charts>(std::move(charts));
}

CallList PageReader::callList() const {
    return {{journal_.calls().begin(), journal_.calls().end()}, journal_.isSearching()};
}

Task<BucketList> PageReader::readAllBuckets(const Live& live, const std::string& filter) {
    co_await otherUsers_.readSlice(workspace_, live.status.rules, filter);
    BucketList list = liveBuckets(live, filter, otherUsers_.kept());
    list.leftOut += otherUsers_.leftOut();
    list.progress = otherUsers_.progress();
    co_return list;
}

Task<> PageReader::readWatched(BucketList& buckets, Status& status, const std::string& filter) {
    co_await watch_.refresh(status.at);
    status.watch = watch_.findings();
    for (const WatchedKey& key : watch_.keys()) {
        if (!boost::icontains(key.key, filter)) {
            continue;
        }
        if (buckets.watched.size() < BucketList::mostOfAKind) {
            buckets.watched.push_back(key);
        } else {
            ++buckets.leftOut;
        }
    }
}

Task<> PageReader::readWatchedOverview(OverviewResult& result, Status& status) {
    const std::string noFilter;
    co_await readWatched(result.buckets, status, noFilter);
    static const Calendar utc("UTC"); // Watched keys have no time zone.
    const ChartQuery& query = result.query.charts;
    Charts charts{.grouping = query.grouping, .subject = query.subject};
    std::tie(charts.from, charts.to) = query.range.at(status.at, utc);
    watch_.addLines(charts);
    result.charts = std::make_shared<const Charts>(std::move(charts));
}

} // namespace headgate
