#pragma once

#include <CLI/CLI.hpp>
#include <QDate>

namespace headgate::ctl {

/// --month, or --from and --to.
struct PeriodOptions {
    std::string from;
    std::string to;
    std::string month;

    void declare(CLI::App& command);

    /// The first day and the last; invalid where none was given. Throws BadInput.
    std::pair<QDate, QDate> days() const;
};

} // namespace headgate::ctl
