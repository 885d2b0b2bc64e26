#include "core/limiter/bucket_reporter.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostForms = 32;

ReportField::Value valueOf(const Quantity& quantity) {
    return quantity.unit == Unit::Usd ? ReportField::Value(quantity.decimal()) : quantity.count;
}

/// The fields without a value are those of the bucket: two at the front, and seven at the end.
ReportRow rowUnder(const Limit& limit, bool isAdaptive) {
    return {{"subject"},
            {"service"},
            {"limit", limit.text() + (isAdaptive ? " (adaptive)" : "")},
            {"unit", unitWords[limit.unit()]},
            {"per", limit.unit() == Unit::Concurrent ? "" : limit.per.text()},
            {"model", limit.model},
            {"algorithm", isAdaptive ? "adaptive" : algorithmWords[limit.algorithm]},
            {"mode", modeWords[limit.mode]},
            {"amount", valueOf(limit.amount)},
            {"granted"},
            {"used"},
            {"held"},
            {"remaining"},
            {"waiting"},
            {"resets_at"},
            {"would_refuse"}};
}

} // namespace

BucketReporter::Form& BucketReporter::formFor(const BucketReading& bucket) {
    const auto known = std::ranges::find_if(forms_, [&bucket](const Form& form) {
        return form.limit == bucket.limit && form.isAdaptive == bucket.isAdaptive;
    });
    if (known != forms_.end()) {
        return *known;
    }
    if (forms_.size() == mostForms) {
        forms_.clear();
    }
    return forms_.emplace_back(bucket.limit, bucket.isAdaptive, rowUnder(bucket.limit, bucket.isAdaptive));
}

const ReportRow& BucketReporter::rowOf(const BucketReading& bucket) {
    Form& form = formFor(bucket);
    form.row[0].value = Subject{bucket.subject.kind, bucket.subject.name}.text();
    form.row[1].value = bucket.subject.service;

    auto field = form.row.end() - 7;
    for (const Quantity& quantity : {bucket.granted, bucket.used, bucket.held, bucket.remaining()}) {
        field++->value = valueOf(quantity);
    }
    field++->value = bucket.waiting;
    std::optional<Instant> resetsAt;
    if (bucket.untilFull > 0s) {
        resetsAt = std::chrono::ceil<std::chrono::seconds>(bucket.fullAt());
    }
    if (std::exchange(form.resetsAt, resetsAt) != resetsAt) {
        field->value = resetsAt ? instantText(*resetsAt) : "";
    }
    if (bucket.limit.mode == Mode::Watch) {
        form.row.back().value = bucket.wouldRefuse;
    }
    return form.row;
}

} // namespace headgate
