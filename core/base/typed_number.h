#pragma once

#include <QLocale>

// Numbers in a form, where they follow the user's locale. Files and commands know only the point.
namespace headgate {

enum class Fractions { Possible, Impossible };

/// What was typed, as parseDecimal reads it. Throws BadInput if it can be read in two ways.
std::string plainNumber(const QString& typed, Fractions fractions, const QLocale& locale = {});

/// The other way round.
QString localNumber(const std::string& plain, Fractions fractions, const QLocale& locale = {});

} // namespace headgate
