#include "core/billing/statement_sheet.h"

#include "core/base/decimal.h"
#include "core/billing/wording.h"

#include <QDataStream>

#include <ranges>

namespace headgate {
namespace {

using SheetLine = StatementSheet::Line;

SheetLine sheetLine(SheetLine::Kind kind, const std::string& name, const StatementLine& line) {
    QStringList cells{QString::fromStdString(name)};
    for (const std::int64_t count : {line.totals.requests, line.totals.input, line.totals.output}) {
        cells.append(QString::fromStdString(groupThousands(std::to_string(count))));
    }
    return {kind, cells << QString::fromStdString(centsText(line.amount))};
}

void addSection(QList<SheetLine>& lines, const QString& heading, const StatementLine& whole,
                const std::string& totalName) {
    using enum SheetLine::Kind;
    lines.append({Heading, {heading, "Calls", "Input tokens", "Output tokens", "Amount"}});
    for (const StatementLine& party : whole.parts | std::views::take(StatementSheet::mostParties)) {
        lines.append(
            sheetLine(Party, party.subject.name.empty() ? "No team" : party.subject.shownName(), party));
        for (const StatementLine& model : party.parts) {
            lines.append(sheetLine(Model, model.subject.name, model));
        }
    }
    if (whole.parts.size() > StatementSheet::mostParties) {
        StatementLine rest;
        for (const StatementLine& party : whole.parts | std::views::drop(StatementSheet::mostParties)) {
            rest.totals.add(party.totals);
            rest.amount += party.amount;
        }
        const std::string count =
            groupThousands(std::to_string(whole.parts.size() - StatementSheet::mostParties));
        lines.append(sheetLine(Party, count + " more, which the CSV lists", rest));
    }
    lines.append(sheetLine(Total, totalName, whole));
}

QStringList notesOn(const Statement& statement) {
    std::vector<std::string> notes{
        fmt::format("Days are in the time zone {}. Amounts are in US dollars, rounded so that they add up.",
                    statement.timezone)};
    if (statement.isProvisional) {
        notes.emplace_back("Provisional: the period has not ended.");
    }
    if (const Totals& all = statement.charges.totals; toCents(all.estimated + all.unconfirmed) > Money()) {
        notes.push_back(fmt::format("The total includes {} that is estimated and {} that is unconfirmed.",
                                    centsText(all.estimated), centsText(all.unconfirmed)));
    }
    if (!statement.tests.parts.empty()) {
        notes.push_back(fmt::format("Test calls of {} are listed apart, and are not charged.",
                                    centsText(statement.tests.amount)));
    }
    return notes | std::views::transform(&QString::fromStdString) | std::ranges::to<QStringList>();
}

} // namespace

StatementSheet StatementSheet::of(const Statement& statement) {
    const StatementQuery& query = statement.query;
    StatementSheet sheet{.title = QString::fromStdString(query.only.empty()
                                                             ? "Statement by " + chargedToWords[query.by]
                                                             : "Statement for " + query.only),
                         .period = QString::fromStdString(daysText(query.from, query.to)),
                         .total = QString::fromStdString(centsText(statement.charges.amount)),
                         .origin = QStringLiteral("Headgate, workspace %1, %2")
                                       .arg(QString::fromStdString(statement.workspace),
                                            statement.madeAt.toString("yyyy-MM-dd HH:mm")),
                         .notes = notesOn(statement)};
    addSection(sheet.lines, query.by == ChargedTo::Team ? "Team and model" : "Customer and model",
               statement.charges, "Total charged");
    if (!statement.tests.parts.empty()) {
        addSection(sheet.lines, "Test calls", statement.tests, "Total not charged");
    }
    return sheet;
}

QByteArray StatementSheet::toBytes() const {
    QByteArray bytes;
    QDataStream out(&bytes, QIODevice::WriteOnly);
    out << title << period << total << origin << notes;
    for (const Line& line : lines) {
        out << line.kind << line.cells;
    }
    return bytes;
}

StatementSheet StatementSheet::fromBytes(const QByteArray& bytes) {
    StatementSheet sheet;
    QDataStream in(bytes);
    in >> sheet.title >> sheet.period >> sheet.total >> sheet.origin >> sheet.notes;
    while (in.status() == QDataStream::Ok && !in.atEnd()) {
        Line& line = sheet.lines.emplace_back();
        in >> line.kind >> line.cells;
    }
    if (in.status() != QDataStream::Ok) {
        throw BadInput("That is no statement from 'headgatectl statement --pdf'.");
    }
    return sheet;
}

} // namespace headgate
