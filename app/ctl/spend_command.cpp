#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/billing/wording.h"
#include "core/spend/explore.h"

#include <QJsonArray>

#include <ranges>

namespace headgate::ctl {
namespace {

struct SpendOptions : ReportOptions {
    SpendQuery query;
    std::vector<std::string> by;
    std::array<std::optional<std::string>, dimensionWords.all.size()> only;

    void declare(CLI::App& command) {
        command
            .add_option("period", query.period,
                        "Such as today, 'last month', 'last 30 days', 2027-01 or '2027-01-04 to 2027-01-10'")
            ->capture_default_str();
        command.add_option("--against", query.against, "previous, weekdays, year, or a period")
            ->capture_default_str();
        command.add_option("--by", by, "One or two of team, user, model, plan, key, service, tag and relay")
            ->delimiter(',');
        for (std::size_t index = 0; index < only.size(); ++index) {
            if (const auto dimension = static_cast<Dimension>(index); dimension != Dimension::Day) {
                const std::string word = dimensionWords[dimension];
                command.add_option("--" + word, only.at(index), fmt::format("Only this {}'s calls", word));
            }
        }
        declareCsv(command, "Print the rows as CSV");
    }
};

SpendQuery spendQueryOf(const SpendOptions& options) {
    SpendQuery query = options.query;
    query.by = options.by.empty() ? std::vector{Dimension::Team} : std::vector<Dimension>();
    for (const std::string& word : options.by) {
        query.by.push_back(dimensionWords.parse(word));
    }
    for (std::size_t index = 0; index < options.only.size(); ++index) {
        if (const std::optional<std::string>& name = options.only.at(index)) {
            query.filters[static_cast<Dimension>(index)] = *name;
        }
    }
    if (query.filters.contains(Dimension::User) && query.filters.contains(Dimension::Service)) {
        std::string& user = query.filters[Dimension::User];
        user = Subject{Subject::Kind::User, user, query.filters.extract(Dimension::Service).mapped()}
                   .qualifiedName();
    }
    return query;
}

std::string signedText(Money amount) {
    return amount < Money() ? "-" + (Money() - amount).text() : "+" + amount.text();
}

/// A forecast has no use for nano-dollars.
Money roundedForecast(Money amount) {
    return amount < Money::fromDollars(1) ? amount : toCents(amount);
}

ReportRow figuresOf(const SpendRow& row) {
    const auto& forecast = row.forecast;
    const auto range = forecast.and_then([](const SpendForecast& known) { return known.range; });
    const auto runsOutAt = row.budget.and_then([](const BucketStatus& budget) { return budget.runsOutAt; });
    return {
        {"usd", row.totals.spent.decimal()},
        {"requests", row.totals.requests},
        {"input_tokens", row.totals.input},
        {"output_tokens", row.totals.output},
        {"cached_tokens", row.totals.cached},
        {"fees_usd", row.totals.fees.decimal()},
        {"estimated_usd", row.totals.estimated.decimal()},
        {"unconfirmed_usd", row.totals.unconfirmed.decimal()},
        {"earlier_usd", ifAny(row.earlier, [](const Totals& earlier) { return earlier.spent.decimal(); })},
        {"change_usd", ifAny(row.change(), &Money::decimal)},
        {"forecast_usd",
         ifAny(forecast, [](const auto& known) { return roundedForecast(known.expected).decimal(); })},
        {"forecast_low_usd",
         ifAny(range, [](const auto& ends) { return roundedForecast(ends.first).decimal(); })},
        {"forecast_high_usd",
         ifAny(range, [](const auto& ends) { return roundedForecast(ends.second).decimal(); })},
        {"budget_usd",
         ifAny(row.budget, [](const auto& budget) { return budget.reading.capacity.decimal(); })},
        {"runs_out_at", ifAny(runsOutAt, instantText)}};
}

QJsonObject jsonOf(const SpendRow& row, std::span<const Dimension> by) {
    QJsonObject object = toJsonObject(figuresOf(row));
    if (!by.empty()) {
        QJsonArray rows;
        for (const SpendRow& child : row.rows) {
            QJsonObject entry = jsonOf(child, by.subspan(1));
            const Subject named =
                by.front() == Dimension::User ? Subject::ofUser(child.name) : Subject{.name = child.name};
            entry["name"] = QString::fromStdString(named.name);
            entry["rest"] = child.isRest;
            if (by.front() == Dimension::User) {
                entry["service"] = toJsonValue(named.service);
            }
            rows.append(entry);
        }
        object["rows"] = rows;
    }
    return object;
}

QJsonObject jsonOf(const SpendReport& report) {
    const auto spanOf = [](const DaySpan& span) {
        return toJsonObject({{"from", dayName(span.first)}, {"to", dayName(span.last)}});
    };
    QJsonObject object = jsonOf(report.total, report.query.by);
    object["period"] = spanOf(report.period);
    object["compared"] = spanOf(report.compared);
    object["earlier"] = report.earlier ? QJsonValue(spanOf(*report.earlier)) : QJsonValue();
    object["saved_by_cache_usd"] = toJsonValue(report.savedByCache.decimal());
    object["no_forecast"] = toJsonValue(report.noForecast);
    object["note"] = toJsonValue(report.note);
    QJsonArray bars;
    for (const auto& [bar, spent] : std::views::zip(report.bars, report.total.bars)) {
        if (bar.from <= report.at) {
            bars.append(toJsonObject(
                {{"from", instantText(bar.from)}, {"to", instantText(bar.to)}, {"usd", spent.decimal()}}));
        }
    }
    object["bars"] = bars;
    QJsonArray causes;
    for (const Cause& cause : report.causes) {
        const Subject user = Subject::ofUser(cause.user);
        causes.append(toJsonObject({{"reason", reasonWords[cause.reason]},
                                    {"usd", cause.amount.decimal()},
                                    {"user", user.name},
                                    {"service", user.service},
                                    {"team", cause.team.value_or("")},
                                    {"model", cause.model},
                                    {"since", cause.since.isValid() ? dayName(cause.since) : ""},
                                    {"title", cause.title},
                                    {"explanation", cause.explanation}}));
    }
    object["causes"] = causes;
    return object;
}

void printSummary(const SpendReport& report) {
    const SpendRow& total = report.total;
    printOut("Spent, {}: {}\n", report.period.upTo(report.today).text(report.today),
             total.totals.spent.text());
    if (total.forecast) {
        printOut("Forecast for {}: {}", report.period.text(report.today),
                 roundedForecast(total.forecast->expected).text());
        if (const auto& range = total.forecast->range) {
            printOut(" ({} to {})", roundedForecast(range->first).text(),
                     roundedForecast(range->second).text());
        }
        printOut("\n");
    } else if (!report.noForecast.empty()) {
        printOut("No forecast. {}.\n", report.noForecast);
    }
    if (!report.causes.empty()) {
        printOut("\nWhat changed, {} against {}: {}\n", report.compared.text(report.today),
                 report.earlier->text(report.today), signedText(*total.change()));
    }
    for (const Cause& cause : report.causes) {
        printOut("{:>18}  {}\n", signedText(cause.amount),
                 printableLine(cause.title + (cause.explanation.empty() ? "" : ": " + cause.explanation)));
    }
    printOut("\n");
}

/// CSV has only the rows that add up to the total, and text has those above them too.
void printRows(const SpendOptions& options, const SpendReport& report) {
    const std::vector<std::string> names = dimensionWords.of(report.query.by);
    QStringList columns;
    for (const std::string& name : names) {
        columns.append(QString::fromStdString(name));
    }
    columns += {"usd", "change_usd", "forecast_usd", "budget_usd", "runs_out_at", "requests"};
    if (options.csv) {
        columns += {"input_tokens", "output_tokens", "cached_tokens",
                    "fees_usd",     "estimated_usd", "unconfirmed_usd"};
    }
    Table table(options, columns);
    table.hideIfEmpty({"change_usd", "forecast_usd", "budget_usd", "runs_out_at"});
    const auto add = [&](const SpendRow& row, const std::string& outer, const std::string& inner) {
        ReportRow fields = figuresOf(row);
        fields.push_back({names.front(), outer});
        if (names.size() > 1) {
            fields.push_back({names.back(), inner});
        }
        table.add(fields);
    };
    for (const SpendRow& row : report.total.rows) {
        if (!options.csv || row.rows.empty()) {
            add(row, row.label, "");
        }
        for (const SpendRow& child : row.rows) {
            add(child, row.label, child.label);
        }
    }
    table.print("No calls were made in that time.");
}

void spend(const SpendOptions& options) {
    const SpendQuery query = spendQueryOf(options);
    Store store(options, Store::Access::Reads);
    const SpendReport report = store.wait(exploreSpend(store.workspace(), query));
    if (options.json) {
        printJson(QJsonDocument(jsonOf(report)));
        return;
    }
    if (!options.csv) {
        printSummary(report);
    }
    printRows(options, report);
    if (!report.note.empty()) {
        printErr("{}\n", report.note);
    }
}

} // namespace

void addSpendCommand(const CommandGroup& program) {
    program.add("spend", "Show a period's spend, why it changed and where it will end", spend);
}

} // namespace headgate::ctl
