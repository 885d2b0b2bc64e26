#pragma once

#include "ui/widgets/gauge.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// A heading over a few live lines, each with a name, a figure and perhaps a gauge.
class FactList : public QWidget {
public:
    struct Fact {
        QString name;
        QString figure;
        Tone tone = Tone::Plain;
        std::optional<Level> level;
        QString exact; ///< For the figure's tool tip.

        /// "free · requests per minute", and what is left of it.
        static Fact of(const BucketStatus& bucket);
    };

    /// `tool` goes beside the heading.
    explicit FactList(const QString& heading, QWidget* tool = nullptr);

    void setHeading(const QString& heading);
    void setFacts(const std::vector<Fact>& facts, const QString& ifEmpty = {});

private:
    struct Row {
        QWidget* whole = new QWidget;
        Line* name = new Line("dim");
        Line* figure = new Line;
        Gauge* gauge = new Gauge;
    };

    QVBoxLayout* layout_;
    Line* heading_;
    QLabel* empty_ = paragraph("dim");
    std::vector<Row> rows_;
};

} // namespace headgate::ui
