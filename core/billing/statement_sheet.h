#pragma once

#include "core/billing/statement.h"

namespace headgate {

/// A statement as the words and figures that go on paper.
struct StatementSheet {
    /// Beyond so many parties, the rest share a line. The CSV has them all.
    static constexpr std::size_t mostParties = 2000;

    struct Line {
        enum class Kind { Heading, Party, Model, Total };

        Kind kind = Kind::Party;
        QStringList cells; ///< A name, and then figures.
    };

    QString title;
    QString period;
    QString total;
    QString origin; ///< Which workspace it is from, and when it was made.
    QStringList notes;
    QList<Line> lines;

    static StatementSheet of(const Statement& statement);

    /// For `headgatectl` to hand to the console, which has the fonts. fromBytes throws BadInput.
    QByteArray toBytes() const;
    static StatementSheet fromBytes(const QByteArray& bytes);
};

} // namespace headgate
