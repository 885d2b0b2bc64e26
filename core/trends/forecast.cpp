#include "core/trends/forecast.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace headgate {
namespace {

constexpr double secondsPerDay = 86'400;
constexpr std::size_t leastDaysForWeekdays = 14; ///< With fewer, only the weekend is told apart.
constexpr std::size_t leastDaysForTrend = 21;
constexpr int longestTrend = 45; ///< In days. Growth is not taken to last any longer.
constexpr std::size_t leastDaysAfterStep = 2;
constexpr double clearStep = 14; ///< An F statistic that noise reaches in about one history in fifty.
constexpr double mostCorrelation = 0.7;

/// A day without its weekday's factor. The factor is its weight, since a quiet weekday says less.
struct LevelledDay {
    double time = 0; ///< Yesterday is -1.
    double value = 0;
    double weight = 0;
};

struct Moments {
    double weight = 0;
    double time = 0;
    double value = 0;
    double timeTime = 0;
    double timeValue = 0;
    double valueValue = 0;

    void add(const LevelledDay& day, double sign = 1) {
        const double signedWeight = sign * day.weight;
        weight += signedWeight;
        time += signedWeight * day.time;
        value += signedWeight * day.value;
        timeTime += signedWeight * day.time * day.time;
        timeValue += signedWeight * day.time * day.value;
        valueValue += signedWeight * day.value * day.value;
    }

    double over(double sum) const { return weight > 1e-9 ? sum / weight : 0; }
    double mean() const { return over(value); }
    double centre() const { return over(time); }
};

/// Least squares for two stretches of days with one slope and a level each. The first may be empty.
struct SteppedLine {
    Moments early;
    Moments late;
    std::size_t step = 0; ///< The first day of the late stretch.
    double timeSpread = 0;
    double slope = 0;
    double squaredError = 0;

    SteppedLine(const Moments& before, const Moments& after, std::size_t firstAfter, bool slopes)
        : early(before), late(after), step(firstAfter) {
        double covariance = 0;
        for (const Moments& part : {early, late}) {
            timeSpread += part.timeTime - part.centre() * part.time;
            covariance += part.timeValue - part.centre() * part.value;
            squaredError += part.valueValue - part.mean() * part.value;
        }
        slope = slopes && timeSpread > 1e-6 ? covariance / timeSpread : 0;
        squaredError = std::max(squaredError - slope * covariance, 0.0);
    }

    double along(const Moments& part, double time) const {
        return part.mean() + slope * (time - part.centre());
    }
    double at(std::size_t index, double time) const { return along(index < step ? early : late, time); }

    /// A single spike is no step.
    bool lasts(std::span<const LevelledDay> days) const {
        const auto sides = [this](const LevelledDay& day) {
            return std::abs(day.value - along(late, day.time)) < std::abs(day.value - along(early, day.time));
        };
        double agreeing = 0;
        for (const LevelledDay& day : days.subspan(step)) {
            agreeing += sides(day) ? day.weight : 0;
        }
        return late.weight > 1.5 && agreeing > 0.75 * late.weight;
    }
};

SteppedLine fitLine(std::span<const LevelledDay> days) {
    const bool slopes = days.size() >= leastDaysForTrend;
    Moments early;
    Moments late;
    for (const LevelledDay& day : days) {
        late.add(day);
    }
    const SteppedLine straight(early, late, 0, slopes);
    SteppedLine best = straight;
    for (std::size_t step = 1; step + leastDaysAfterStep <= days.size(); ++step) {
        early.add(days[step - 1]);
        late.add(days[step - 1], -1);
        if (const SteppedLine line(early, late, step, slopes);
            line.squaredError < best.squaredError && line.lasts(days)) {
            best = line;
        }
    }
    const double gain = straight.squaredError - best.squaredError;
    const double freedom = static_cast<double>(days.size()) - (days.size() < leastDaysForWeekdays ? 4 : 9);
    return gain * freedom > clearStep * best.squaredError ? best : straight;
}

/// Counted from today's.
std::size_t weekdayOf(std::size_t index, std::size_t days) {
    return (PastDays::count - days + index) % 7;
}

/// What each weekday uses beside `expected`, with a mean of 1.
std::array<double, 7> weekdayFactors(std::span<const double> used, std::span<const double> expected,
                                     QDate today) {
    const auto classOf = [&](std::size_t weekday) -> std::size_t {
        const bool isWeekend = today.addDays(static_cast<qint64>(weekday)).dayOfWeek() >= Qt::Saturday;
        return used.size() < leastDaysForWeekdays ? static_cast<std::size_t>(isWeekend) : weekday;
    };
    std::array<double, 7> usedOn{};
    std::array<double, 7> expectedOn{};
    for (std::size_t index = 0; index < used.size(); ++index) {
        const std::size_t dayClass = classOf(weekdayOf(index, used.size()));
        usedOn.at(dayClass) += used[index];
        expectedOn.at(dayClass) += expected[index];
    }
    std::array<double, 7> factors{};
    for (std::size_t weekday = 0; weekday < factors.size(); ++weekday) {
        const std::size_t dayClass = classOf(weekday);
        factors.at(weekday) = expectedOn.at(dayClass) > 0 ? usedOn.at(dayClass) / expectedOn.at(dayClass) : 0;
    }
    const double mean = std::reduce(factors.begin(), factors.end()) / 7;
    for (double& factor : factors) {
        factor = mean > 0 ? factor / mean : 1;
    }
    return factors;
}

std::vector<LevelledDay> levelled(std::span<const double> used, const std::array<double, 7>& factors) {
    std::vector<LevelledDay> days;
    days.reserve(used.size());
    for (std::size_t index = 0; index < used.size(); ++index) {
        const double factor = factors.at(weekdayOf(index, used.size()));
        days.emplace_back(static_cast<double>(index) - static_cast<double>(used.size()),
                          factor > 0 ? used[index] / factor : 0, factor);
    }
    return days;
}

/// Errors that last for days add up to more than those that do not.
double wideningForDrift(std::span<const LevelledDay> days, const SteppedLine& line) {
    double products = 0;
    double previous = 0;
    for (std::size_t index = 0; index < days.size(); ++index) {
        const LevelledDay& day = days[index];
        const double error = std::sqrt(day.weight) * (day.value - line.at(index, day.time));
        products += error * std::exchange(previous, error);
    }
    const double correlation =
        line.squaredError > 0 ? std::clamp(products / line.squaredError, 0.0, mostCorrelation) : 0;
    return std::sqrt((1 + correlation) / (1 - correlation));
}

/// Student's t at 95%, to within 2% from three degrees of freedom on.
double ninetyPercentWithin(double freedom) {
    return 1.645 + 1.524 / freedom + 1.75 / (freedom * freedom);
}

} // namespace

std::optional<DayModel> DayModel::fit(const PastDays& past, QDate today) {
    if (past.wholeDays() < leastDays) {
        return std::nullopt;
    }
    std::vector<double> used(std::from_range, std::span(past.used).last(past.wholeDays()));
    std::ranges::replace_if(used, [](double amount) { return amount < 0; }, 0);

    // The factors and the line depend on each other, and settle in two rounds.
    DayModel model;
    std::vector<double> expected(used.size(), 1);
    std::vector<LevelledDay> days = levelled(used, weekdayFactors(used, expected, today));
    SteppedLine line = fitLine(days);
    for (std::size_t index = 0; index < days.size(); ++index) {
        expected[index] = std::max(line.at(index, days[index].time), 0.0);
    }
    model.factors_ = weekdayFactors(used, expected, today);
    days = levelled(used, model.factors_);
    line = fitLine(days);

    const bool slopes = line.slope != 0;
    const double fitted =
        (used.size() < leastDaysForWeekdays ? 2 : 7) + (slopes ? 1 : 0) + (line.step > 0 ? 1 : 0);
    const double freedom = static_cast<double>(used.size()) - fitted;
    const double variance = line.squaredError / freedom;
    const double all = line.early.value + line.late.value;
    // Growth and noise are in proportion to the level.
    const double scale = all > 0 ? line.late.mean() * (line.early.weight + line.late.weight) / all : 0;
    const double unevenness =
        std::inner_product(model.factors_.begin(), model.factors_.end(), model.factors_.begin(), 0.0) / 7;
    const double evidence = line.slope * line.slope * line.timeSpread;

    model.level_ = line.late.mean();
    model.centre_ = line.late.centre();
    model.slope_ = slopes ? scale * line.slope * evidence / (evidence + variance) : 0;
    model.noise_ = scale * std::sqrt(variance) * wideningForDrift(days, line) * ninetyPercentWithin(freedom);
    model.levelVariance_ = line.late.over(unevenness);
    model.slopeVariance_ = slopes ? unevenness / line.timeSpread : 0;
    return model;
}

double DayModel::on(int daysAhead) const {
    return factorOn(daysAhead) *
           std::max(level_ + slope_ * (std::min(daysAhead, longestTrend) - centre_), 0.0);
}

double DayModel::margin(double shareOfToday, int lastDay) const {
    double squares = 0;
    double weights = 0;
    double leverage = 0;
    for (int day = 0; day <= lastDay; ++day) {
        const double weight = factorOn(day) * (day == 0 ? shareOfToday : 1);
        squares += weight * weight;
        weights += weight;
        leverage += weight * (day - centre_);
    }
    return noise_ *
           std::sqrt(squares + levelVariance_ * weights * weights + slopeVariance_ * leverage * leverage);
}

double Forecast::rateOn(int daysAhead) const {
    return days_ && (daysAhead > 0 || !pace_) ? days_->on(daysAhead) / secondsPerDay : pace_.value_or(0);
}

double Forecast::until(Instant end) const {
    double sum = 0;
    Instant from = now_;
    for (int day = 0; from < end; ++day) {
        const Instant to = std::min<Instant>(dayEnd_ + day * 24h, end);
        sum += rateOn(day) * toSeconds(to - from);
        from = to;
    }
    return sum;
}

std::optional<double> Forecast::margin(Instant end) const {
    if (!days_) {
        return std::nullopt;
    }
    const double shareOfToday = toSeconds(dayEnd_ - now_) / secondsPerDay;
    const auto lastDay = static_cast<int>(std::chrono::round<std::chrono::days>(end - dayEnd_).count());
    // A pace unlike the usual day's may not last until midnight.
    return std::hypot(days_->margin(shareOfToday, lastDay), until(dayEnd_) - shareOfToday * days_->on(0));
}

std::optional<Instant> Forecast::whenUsed(double amount, Instant end) const {
    Instant from = now_;
    for (int day = 0; from < end; ++day) {
        const Instant to = std::min<Instant>(dayEnd_ + day * 24h, end);
        const double rate = rateOn(day);
        if (rate * toSeconds(to - from) > amount) {
            return from + fromSeconds(amount / rate);
        }
        amount -= rate * toSeconds(to - from);
        from = to;
    }
    return std::nullopt;
}

} // namespace headgate
