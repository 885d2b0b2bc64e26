#include "core/limiter/readings.h"

#include "core/limiter/bucket_reporter.h"

#include <algorithm>
#include <cmath>

namespace headgate {

std::string BucketReading::title() const {
    return isAdaptive ? Obstacle::adaptiveTitle(subject) : limitTitle(owner, limit);
}

ReportRow BucketReading::toReportRow() const {
    return BucketReporter().rowOf(*this);
}

Quantity BucketReading::remaining() const {
    return {capacity.unit, std::max<std::int64_t>(capacity.count - used.count - held.count, 0)};
}

double BucketReading::shareOf(const Quantity& part) const {
    return capacity.count == 0
               ? 0
               : std::min(static_cast<double>(part.count) / static_cast<double>(capacity.count), 1.0);
}

const BucketReading* SubjectReading::tightest() const {
    const BucketReading* found = nullptr;
    for (const BucketReading& bucket : buckets) {
        if (bucket.limit.mode == Mode::Enforce && (found == nullptr || bucket.fill() < found->fill())) {
            found = &bucket;
        }
    }
    return found;
}

std::optional<std::int64_t> SubjectReading::allowedPerMinute() const {
    std::optional<std::int64_t> lowest;
    for (const BucketReading& bucket : buckets) {
        const Limit& limit = bucket.limit;
        if (limit.unit() == Unit::Requests && limit.mode == Mode::Enforce &&
            limit.algorithm != Algorithm::Calendar) {
            const double perMinute =
                static_cast<double>(limit.amount.count) * 60 / toSeconds(limit.per.length);
            const std::int64_t rate = bucket.pausedFor > 0s ? 0 : std::llround(perMinute);
            lowest = std::min(rate, lowest.value_or(rate));
        }
    }
    return lowest;
}

double Inspection::mostUsedBudget() const {
    double most = 0;
    for (const SubjectReading& subject : subjects) {
        most = std::max(most, subject.budgetUsed);
    }
    return most;
}

std::vector<Subject> sharedSubjects(const Policy& policy) {
    std::vector<Subject> subjects{Subject()};
    const auto add = [&](Subject::Kind kind, const auto& named) {
        for (const auto& entry : named) {
            Subject subject{kind, entry.first};
            if (kind == Subject::Kind::Model || !limitsOf(policy, {subject}).empty()) {
                subjects.push_back(std::move(subject));
            }
        }
    };
    add(Subject::Kind::Model, policy.models);
    add(Subject::Kind::Plan, policy.plans);
    add(Subject::Kind::Team, policy.teams);
    return subjects;
}

} // namespace headgate
