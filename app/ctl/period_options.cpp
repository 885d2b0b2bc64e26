#include "app/ctl/period_options.h"

#include "core/base/error.h"

namespace headgate::ctl {
namespace {

QDate parseDate(const std::string& text, const QString& format) {
    const QDate date = QDate::fromString(QString::fromStdString(text), format);
    if (!text.empty() && !date.isValid()) {
        throw BadInput("'{}' is not a date; write it as {}.", text, format.toUpper().toStdString());
    }
    return date;
}

} // namespace

void PeriodOptions::declare(CLI::App& command) {
    command.add_option("--from", from, "The first day")->type_name("YYYY-MM-DD");
    command.add_option("--to", to, "The last day")->type_name("YYYY-MM-DD");
    command.add_option("--month", month)->type_name("YYYY-MM")->excludes("--from", "--to");
}

std::pair<QDate, QDate> PeriodOptions::days() const {
    if (month.empty()) {
        return {parseDate(from, "yyyy-MM-dd"), parseDate(to, "yyyy-MM-dd")};
    }
    const QDate first = parseDate(month, "yyyy-MM");
    return {first, first.addMonths(1).addDays(-1)};
}

} // namespace headgate::ctl
