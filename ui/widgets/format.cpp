#include "ui/widgets/format.h"

#include <QLocale>

#include <cmath>

namespace headgate::ui {
namespace {

/// Without trailing zeros.
QString rounded(double number, int decimals) {
    const double scale = std::pow(10, decimals);
    return QLocale().toString(std::round(number * scale) / scale, 'f', QLocale::FloatingPointShortest);
}

constexpr int centPlaces = 2;

QString dollarsAndDecimals(Money amount, int leastPlaces) {
    const std::int64_t size = std::abs(amount.nanos());
    QString decimals = QString::number(size % Money::nanosPerDollar).rightJustified(Money::places, '0');
    while (decimals.size() > leastPlaces && decimals.endsWith('0')) {
        decimals.chop(1);
    }
    return (amount < Money() ? QStringLiteral("−$") : QStringLiteral("$")) +
           QLocale().toString(static_cast<qint64>(size / Money::nanosPerDollar)) +
           (decimals.isEmpty() ? QString() : QLocale().decimalPoint() + decimals);
}

} // namespace

QString Format::count(double number) {
    const auto scaled = [number](double unit) { return rounded(number / unit, number < 100 * unit ? 1 : 0); };
    if (number >= 999.5e6) {
        return tr("%1 B").arg(scaled(1e9));
    }
    if (number >= 999.5e3) {
        return tr("%1 M").arg(scaled(1e6));
    }
    return number >= 1e4 ? tr("%1 k").arg(scaled(1e3)) : rounded(number, number < 10 ? 1 : 0);
}

QString Format::money(Money amount) {
    const std::int64_t size = std::abs(amount.nanos());
    std::int64_t step = Money::nanosPerDollar / 100;
    while (step > 1 && size < 100 * step) {
        step /= 10;
    }
    const std::int64_t nearest = (size + step / 2) / step * step;
    return dollarsAndDecimals(Money::fromNanos(amount < Money() ? -nearest : nearest), centPlaces);
}

QString Format::dollars(double amount) {
    return money(Money::fromNanos(std::llround(amount * Money::nanosPerDollar)));
}

QString Format::exactMoney(Money amount) {
    return dollarsAndDecimals(amount, amount.nanos() % Money::nanosPerDollar == 0 ? 0 : centPlaces);
}

QString Format::roundDollars(double amount) {
    return amount >= 10 || (amount >= 0 && amount == std::floor(amount)) ? '$' + count(amount)
                                                                         : dollars(amount);
}

QString Format::amount(const Quantity& quantity) {
    return quantity.unit == Unit::Usd ? money(quantity.money()) : count(quantity.count);
}

QString Format::exactAmount(const Quantity& quantity) {
    return quantity.unit == Unit::Usd ? exactMoney(quantity.money())
                                      : QLocale().toString(static_cast<qint64>(quantity.count));
}

QString Format::percent(double share, int decimals) {
    return tr("%1%").arg(rounded(share * 100, decimals));
}

QString Format::time(const QDateTime& when, const QDateTime& now) {
    const bool near = std::chrono::abs(std::chrono::seconds(now.secsTo(when))) < 24h;
    return QLocale().toString(when, near ? tr("HH:mm") : tr("d MMM, HH:mm"));
}

QString Format::moment(Instant when, const Status& status) {
    const QDateTime local = wallClock(when, status);
    return QLocale().toString(
        local, local.date() == wallClock(status.at, status).date() ? tr("HH:mm:ss") : tr("d MMM, HH:mm:ss"));
}

QString Format::outcome(const CallRecord& call) {
    const QStringList words{tr("answered"), tr("estimated"), tr("unconfirmed"),
                            tr("failed"),   tr("refused"),   tr("released")};
    QString word = words.value(static_cast<int>(call.outcome));
    if (call.isOverHold() || call.story.reachedChosenCap) {
        word = call.isOverHold() ? tr("over its hold") : tr("cut at the cap");
    }
    return call.story.status > 200 ? word + ' ' + QString::number(call.story.status) : word;
}

QString Format::limit(const Limit& limit) {
    const QString exact = text(limit.text());
    const QString figure =
        limit.unit() == Unit::Usd ? exactMoney(limit.amount.money()) : amount(limit.amount);
    return figure + exact.mid(exact.indexOf(' '));
}

QString Format::subject(const Subject& subject) {
    switch (subject.kind) {
    case Subject::Kind::Everyone:
        return tr("Everyone");
    case Subject::Kind::Plan:
        return tr("Plan %1").arg(text(subject.name));
    case Subject::Kind::Team:
        return tr("Team %1").arg(text(subject.name));
    default:
        return text(subject.shownName());
    }
}

QString Format::algorithm(Algorithm algorithm) {
    return inWords(algorithmWords[algorithm]);
}

QString Format::line(const ChartLine& line) {
    if (line.kind == ChartLine::Kind::Everyone && line.name.empty()) {
        return tr("Everyone");
    }
    if (line.kind == ChartLine::Kind::User) {
        return subject(line.subject());
    }
    return line.kind == ChartLine::Kind::Other ? tr("other") : text(line.name);
}

QString Format::outlook(const BucketStatus& bucket, const Status& status) {
    const BucketReading& reading = bucket.reading;
    const auto at = [&](Instant instant) {
        return time(wallClock(instant, status), wallClock(status.at, status));
    };
    if (reading.limit.mode == Mode::Watch) {
        return tr("would have refused %1").arg(count(reading.wouldRefuse));
    }
    if (reading.pausedFor > 0s) {
        return tr("paused for %1").arg(duration(reading.pausedFor));
    }
    if (bucket.isRefusing) {
        return tr("refusing now");
    }
    if (reading.isAheadOfPace) {
        return tr("ahead of its pace");
    }
    if (bucket.runsOutAt) {
        return tr("runs out at %1").arg(at(*bucket.runsOutAt));
    }
    if (reading.capacity.count == 0) {
        return tr("allows nothing");
    }
    if (reading.untilFull <= 0s) {
        return reading.held.count > 0 ? tr("calls in flight") : tr("full");
    }
    return reading.limit.algorithm == Algorithm::Calendar
               ? tr("resets at %1").arg(at(std::chrono::round<std::chrono::minutes>(reading.fullAt())))
               : tr("refilled in %1").arg(duration(reading.untilFull));
}

QString Format::toolTip(const QString& plain) {
    return plain.isEmpty() ? plain : "<p style='white-space:pre-wrap'>" + plain.toHtmlEscaped() + "</p>";
}

Tone toneOf(const CallRecord& call) {
    if (call.outcome == Outcome::Failed || call.outcome == Outcome::Refused || call.isOverHold()) {
        return Tone::Over;
    }
    const bool isExact = call.outcome == Outcome::Reported || call.outcome == Outcome::Released;
    return isExact && !call.story.reachedChosenCap ? Tone::Plain : Tone::Near;
}

Tone toneOf(double fill) {
    if (fill <= 0.05) {
        return Tone::Over;
    }
    return fill <= 0.25 ? Tone::Near : Tone::Plain;
}

Tone toneOf(const BucketStatus& bucket) {
    if (bucket.reading.limit.mode == Mode::Watch) {
        return Tone::Plain;
    }
    return bucket.isRefusing ? Tone::Over : toneOf(bucket.reading.fill());
}

QDateTime wallClock(Instant instant, const Status& status) {
    return status.rules ? status.rules->calendar.dateTimeAt(instant)
                        : QDateTime::fromMSecsSinceEpoch(instant.time_since_epoch() / 1ms);
}

} // namespace headgate::ui
