#pragma once

#include "core/billing/statement_sheet.h"

#include <QSize>

class QPainter;

namespace headgate::ui {

/// A statement laid out on A4, for the preview and the PDF alike.
class StatementPages {
public:
    /// In the units that paint() draws in.
    static constexpr int unitsPerInch = 288;
    static constexpr QSize size{2381, 3368};

    explicit StatementPages(StatementSheet sheet);

    const StatementSheet& sheet() const { return sheet_; }
    int count() const { return static_cast<int>(firstLines_.size()) - 1; }
    void paint(QPainter& painter, int page) const;
    QByteArray pdf() const;

private:
    void paintHead(QPainter& painter) const;

    StatementSheet sheet_;
    int tableTop_;                      ///< On the first page.
    std::vector<qsizetype> firstLines_; ///< Of each page, and then the number of lines.
};

} // namespace headgate::ui
