#pragma once

#include "core/ledger/call_record.h"
#include "core/monitor/bucket_list.h"
#include "core/monitor/status.h"
#include "core/trends/charts.h"
#include "ui/theme/theme.h"

#include <QCoreApplication>

namespace headgate::ui {

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8);
}

/// "token_bucket" as "token bucket".
inline QString inWords(std::string_view identifier) {
    return text(identifier).replace('_', ' ');
}

/// Figures and times as the window writes them, in the user's locale.
class Format {
    Q_DECLARE_TR_FUNCTIONS(Format)

public:
    /// What stands where a figure is not known.
    static QString unknown() { return QStringLiteral("–"); }

    /// "1,284", "36 k", "2.1 M".
    static QString count(double number);
    static QString count(std::int64_t number) { return count(static_cast<double>(number)); }

    /// Cents from $1 up, and up to three significant digits below: "$1,204.50", "$0.50", "$0.00612".
    static QString money(Money amount);
    static QString dollars(double amount);

    /// "+$12.00", "−$0.31".
    static QString moneyChange(Money change) { return (change > Money() ? "+" : "") + money(change); }

    /// Every digit, for limits, prices and tool tips.
    static QString exactMoney(Money amount);

    /// For the round figures of an axis: "$0", "$0.25", "$1,500", "$20 k".
    static QString roundDollars(double amount);

    static QString amount(const Quantity& quantity);
    static QString exactAmount(const Quantity& quantity);
    static QString percent(double share, int decimals = 0);
    static QString duration(Duration span) { return text(roughDuration(span)); }

    /// The time of day, with the date too if that is a day or more from `now`.
    static QString time(const QDateTime& when, const QDateTime& now);

    /// To the second.
    static QString moment(Instant when, const Status& status);

    /// "answered", "refused 429".
    static QString outcome(const CallRecord& call);

    /// "900 k tokens per minute".
    static QString limit(const Limit& limit);
    static QString subject(const Subject& subject);
    static QString algorithm(Algorithm algorithm);
    static QString line(const ChartLine& line);

    /// "refusing now", "runs out at 15:22", "refilled in 12 s".
    static QString outlook(const BucketStatus& bucket, const Status& status);

    /// A tool tip that shows the text as it is; Qt would read it as HTML.
    static QString toolTip(const QString& plain);
};

Tone toneOf(double fill);
Tone toneOf(const CallRecord& call);
Tone toneOf(const BucketStatus& bucket);

/// In the policy's time zone, or without a policy in the user's own.
QDateTime wallClock(Instant instant, const Status& status);

} // namespace headgate::ui
