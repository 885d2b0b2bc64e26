#pragma once

#include "core/trends/charts.h"

#include <QWidget>

class QHBoxLayout;

namespace headgate::ui {

/// Names the lines of several charts. A click on a name isolates its line, and another shows all again.
class Legend : public QWidget {
    Q_OBJECT

public:
    Legend();

    void setCharts(const Charts& charts);

    /// The lines that are to be drawn.
    ChartLines filter(const ChartLines& lines) const;
    bool isIsolating() const { return isolated_.has_value(); }

Q_SIGNALS:
    void isolationChanged();

private:
    struct Entry {
        ChartLine::Kind kind;
        std::string name;
        std::string note;
        QColor color;
        QString caption;

        bool operator==(const Entry&) const = default;
    };

    void rebuild();

    QHBoxLayout* layout_;
    std::vector<Entry> entries_;
    std::optional<std::pair<ChartLine::Kind, std::string>> isolated_;
};

} // namespace headgate::ui
