#include "core/spend/spend_outlook.h"

#include "core/admin/keys.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostUsersWithBudgets = 200;

Money wholeNanos(double nanos) {
    return Money::fromNanos(std::llround(nanos));
}

bool isCalendarBudget(const BucketReading& bucket) {
    const Limit& limit = bucket.limit;
    return limit.unit() == Unit::Usd && limit.algorithm == Algorithm::Calendar && limit.model.empty() &&
           limit.mode == Mode::Enforce;
}

/// The users that the tree shows, the dearest first.
std::vector<Subject> usersIn(const SpendQuery& query, const SpendNode& root) {
    std::vector<const SpendNode*> nodes;
    for (const SpendNode& row : root.children) {
        if (query.by.front() == Dimension::User) {
            nodes.push_back(&row);
        } else if (query.by.back() == Dimension::User) {
            nodes.append_range(row.children |
                               std::views::transform([](const SpendNode& user) { return &user; }));
        }
    }
    std::ranges::stable_sort(nodes, std::greater(), [](const SpendNode* node) { return node->totals.spent; });
    std::vector<Subject> users;
    for (const SpendNode* node : nodes | std::views::take(mostUsersWithBudgets)) {
        users.push_back(Subject::ofUser(node->name));
    }
    if (const auto user = query.filters.find(Dimension::User); user != query.filters.end()) {
        users.push_back(Subject::ofUser(user->second));
    }
    return users;
}

} // namespace

Task<> SpendOutlook::read(Workspace& workspace, RulesPtr rules, const SpendReport& outline) {
    rules_ = std::move(rules);
    const SpendQuery& query = outline.query;
    if (outline.period.days() == 1) {
        hours_ = co_await HoursOfDay::read(workspace, rules_, outline.period.first);
        earlierHours_ = co_await HoursOfDay::read(workspace, rules_, outline.earlierPeriod.first);
    }
    const bool showsKeys =
        std::ranges::contains(query.by, Dimension::Key) || query.filters.contains(Dimension::Key);
    if (showsKeys) {
        for (const ClientKey& key : co_await listKeys(workspace)) {
            keyLabels_[key.identity] =
                fmt::format("{} ({})", key.label.empty() ? key.user : key.label, key.identity);
        }
    }
    if (outline.isOver()) {
        co_return;
    }
    survey_ = co_await takeSurvey(workspace, {});
    co_await sampleCache_.refresh(workspace, survey_, Outlook::paceWindow);
    samples_ = sampleCache_.endingWith(survey_.sample);
    outlook_.emplace(samples_, noCalls_, *rules_, usualDays_);
    if (showsKeys) {
        for (Inspection keys = co_await inspectKeys(workspace); SubjectReading& key : keys.subjects) {
            buckets_[key.subject] = std::move(key.buckets);
        }
    }
}

// Only the budgets that are shown are given their past days.
Task<> SpendOutlook::readBudgets(Workspace& workspace, const SpendReport& report, const SpendNode& root) {
    std::set<Subject> shown{subjectOf(report.query.filters).value_or(Subject())};
    const std::vector<Dimension>& by = report.query.by;
    for (const SpendNode& row : root.children) {
        shown.insert(subjectNamed(by.front(), row.name).value_or(Subject()));
    }
    Inspection wanted{survey_.inspection.now, rules_};
    std::vector<Subject> users = usersIn(report.query, root);
    std::erase_if(users, [this](const Subject& user) { return buckets_.contains(user); });
    if (!users.empty()) {
        Inspection inspection = co_await inspect(workspace, std::move(users));
        wanted.subjects = std::move(inspection.subjects);
    }
    std::ranges::copy_if(survey_.inspection.subjects, std::back_inserter(wanted.subjects),
                         [&](const SubjectReading& reading) { return shown.contains(reading.subject); });
    co_await usualDays_.refresh(workspace, wanted);
    for (SubjectReading& reading : wanted.subjects) {
        buckets_[reading.subject] = std::move(reading.buckets);
    }
}

std::optional<Subject> SpendOutlook::subjectOf(const SpendFilters& filters) {
    if (filters.empty()) {
        return Subject();
    }
    // A user is in one team and one plan at a time.
    const auto user = filters.find(Dimension::User);
    if (user != filters.end() && !filters.contains(Dimension::Model) && !filters.contains(Dimension::Key) &&
        !filters.contains(Dimension::Service)) {
        return subjectNamed(user->first, user->second);
    }
    return filters.size() == 1 ? subjectNamed(filters.begin()->first, filters.begin()->second) : std::nullopt;
}

void SpendOutlook::splitIntoHours(SpendReport& report, const SpendNode& root) const {
    const std::optional<Subject> subject = subjectOf(report.query.filters);
    if (!hours_ || !subject || hours_->spentBy(*subject, root.totals.spent).empty()) {
        return;
    }
    const std::optional<Money> earlierDay = report.bars.front().earlier;
    const std::vector<Money> earlier =
        earlierHours_ && earlierDay ? earlierHours_->spentBy(*subject, *earlierDay) : std::vector<Money>();
    report.step = SpendReport::Step::Hour;
    report.bars.clear();
    for (const auto& [from, to] : hours_->edges() | std::views::pairwise) {
        const std::size_t hour = report.bars.size();
        report.bars.emplace_back(report.period, from, to,
                                 hour < earlier.size() ? std::optional(earlier[hour]) : std::nullopt);
    }
}

std::optional<SpendForecast> SpendOutlook::forecastOf(const SpendReport& report, const SpendNode& node,
                                                      const SpendFilters& filters, bool isStacked) const {
    const Instant end = report.bars.back().to;
    const Money spent = node.totals.spent;
    const std::optional<Subject> subject = subjectOf(filters);
    const std::optional<DayModel> days = DayModel::fit(node.past, report.today);
    const Forecast forecast =
        subject ? outlook_->forecastFor(*subject, Unit::Usd, days) : outlook_->forecastFrom(days);
    if (!forecast.reaches(end)) {
        return std::nullopt;
    }
    SpendForecast result{spent + wholeNanos(forecast.until(end))};
    if (const std::optional<double> margin = forecast.margin(end)) {
        result.range = {std::max(result.expected - wholeNanos(*margin), spent),
                        result.expected + wholeNanos(*margin)};
    }
    for (std::size_t bar = 0; isStacked && bar < report.bars.size(); ++bar) {
        result.toCome.push_back(
            wholeNanos(forecast.until(report.bars[bar].to) - forecast.until(report.bars[bar].from)));
    }
    return result;
}

std::optional<BucketStatus> SpendOutlook::budgetOf(const SpendReport& report, const Subject& subject) const {
    const auto found = buckets_.find(subject);
    if (found == buckets_.end()) {
        return std::nullopt;
    }
    auto budgets = found->second | std::views::filter(isCalendarBudget);
    const auto nearest = std::ranges::min_element(budgets, {}, [&](const BucketReading& bucket) {
        return std::chrono::abs(bucket.limit.per.length - report.period.days() * 24h);
    });
    if (nearest == budgets.end()) {
        return std::nullopt;
    }
    BucketStatus status = outlook_->statusOf(*nearest);
    // Ten minutes say nothing of a day next week.
    if (status.runsOutAt &&
        !outlook_->forecastFor(subject, Unit::Usd, usualDays_.of(subject)).reaches(*status.runsOutAt)) {
        status.runsOutAt.reset();
    }
    return status;
}

SpendRow SpendOutlook::rowOf(const SpendReport& report, const SpendNode& node, const SpendFilters& filters,
                             std::size_t depth, bool isStacked) const {
    SpendRow row{.name = node.name,
                 .totals = node.totals,
                 .compared = node.compared,
                 .earlier = report.earlier && node.knowsChange ? std::optional(node.earlier) : std::nullopt,
                 .bars = node.bars};
    const std::optional<Subject> subject = subjectOf(filters);
    row.bars.resize(node.knowsBars ? report.bars.size() : 0);
    if (report.step == SpendReport::Step::Hour) {
        row.bars = subject ? hours_->spentBy(*subject, node.totals.spent) : std::vector<Money>();
    }
    if (outlook_) {
        row.forecast = forecastOf(report, node, filters, isStacked);
        row.budget = subject ? budgetOf(report, *subject) : std::nullopt;
    }
    for (const SpendNode& child : node.children) {
        const Dimension dimension = report.query.by.at(depth);
        SpendFilters narrower = filters;
        narrower[dimension] = child.name;
        SpendRow& added = row.rows.emplace_back(rowOf(
            report, child, narrower, depth + 1, depth == 0 && row.rows.size() < SpendReport::mostStacked));
        const bool hasLabel = dimension == Dimension::Key && keyLabels_.contains(child.name);
        added.label = hasLabel ? keyLabels_.at(child.name) : labelOf(dimension, child.name);
    }
    return row;
}

Task<> SpendOutlook::fillIn(Workspace& workspace, SpendReport& report, const SpendNode& root) {
    if (outlook_) {
        co_await readBudgets(workspace, report, root);
    }
    splitIntoHours(report, root);
    report.total = rowOf(report, root, report.query.filters, 0, true);
    addRestRows(report.total, root);
    if (outlook_ && !report.total.forecast) {
        report.noForecast = fmt::format("Too little history: {} of {} whole days", root.past.wholeDays(),
                                        DayModel::leastDays);
    }
}

} // namespace headgate
