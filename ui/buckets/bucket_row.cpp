#include "ui/buckets/bucket_row.h"

#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

QString figure(std::optional<double> number) {
    return number ? Format::count(*number) : Format::unknown();
}

} // namespace

BucketRow BucketRow::of(const BucketStatus& bucket, const Status& status) {
    const BucketReading& reading = bucket.reading;
    const Tone calmTone = bucket.runsOutAt ? Tone::Near : Tone::Plain;
    return {
        .id = text(reading.subject.key() + '\n' + reading.limit.bucketId() + (reading.isAdaptive ? "~" : "")),
        .subject = Format::subject(reading.subject),
        .kind = reading.owner.perUser ? Format::tr("%1 user").arg(text(reading.owner.subject.name))
                                      : text(subjectWords[reading.subject.kind]),
        .limit = reading.isAdaptive ? Format::tr("%1, adaptive").arg(Format::limit(reading.limit))
                                    : Format::limit(reading.limit),
        .algorithm = Format::algorithm(reading.limit.algorithm),
        .level = Level::of(bucket),
        .left = Format::amount(reading.remaining()),
        .used = Format::amount(reading.used),
        .held = Format::amount(reading.held),
        .waiting = reading.waitingSince
                       ? Format::tr("%1 · %2").arg(
                             Format::count(reading.waiting),
                             Format::duration(std::max(status.at - *reading.waitingSince, Duration())))
                       : QString(),
        .outlook = Format::outlook(bucket, status),
        .outlookTone = bucket.isRefusing ? Tone::Over : calmTone,
        .owner = reading.owner,
        .reading = reading};
}

BucketRow BucketRow::of(const WatchedKey& key) {
    BucketRow row{.id = '\n' + text(key.key),
                  .subject = text(key.key),
                  .kind = Format::tr("watched"),
                  .limit = key.capacity ? Format::tr("holds %1").arg(Format::count(*key.capacity))
                                        : Format::tr("capacity unknown"),
                  .algorithm = inWords(watchKindWords[key.kind]),
                  .left = figure(key.remaining),
                  .used = figure(key.used),
                  .held = Format::unknown(),
                  .outlook = text(key.note)};
    if (const auto fill = key.fill()) {
        row.level = {*fill, 0, toneOf(*fill)};
    }
    if (row.outlook.isEmpty() && key.used == 0.0) {
        row.outlook = Format::tr("full");
    } else if (row.outlook.isEmpty() && key.untilFull) {
        row.outlook = Format::tr("full in %1").arg(Format::duration(*key.untilFull));
    }
    return row;
}

std::vector<BucketRow> tightestRows(const Status& status, const BucketList& buckets, std::size_t most) {
    std::vector<BucketRow> rows;
    for (const BucketStatus& bucket : buckets.own) {
        if (rows.size() < most && bucket.reading.limit.mode == Mode::Enforce) {
            rows.push_back(BucketRow::of(bucket, status));
        }
    }
    for (const WatchedKey& key : buckets.watched) {
        if (rows.size() < most && !status.rules && key.fill()) {
            rows.push_back(BucketRow::of(key));
        }
    }
    return rows;
}

} // namespace headgate::ui
