#pragma once

#include <QWidget>

#include <optional>
#include <vector>

namespace headgate::ui {

/// Stacked bars of dollars, with a fainter part for what is yet to come and a dashed line to compare with.
class BarChart : public QWidget {
    Q_OBJECT

public:
    struct Part {
        QColor color;
        double spent = 0;
        double toCome = 0;
    };

    struct Bar {
        QString label;         ///< Under the axis.
        bool isMarked = false; ///< Its label is shown even if not all can be.
        bool isAhead = false;  ///< It has not begun, and so cannot be chosen.
        QString tip;
        std::vector<Part> parts;
        std::optional<double> earlier;
    };

    explicit BarChart(const QString& name);

    void setBars(std::vector<Bar> bars, const QString& ifEmpty);
    const std::vector<Bar>& bars() const { return bars_; }

    /// The whole height of the plot at that bar.
    QRectF columnOf(int bar) const;

    /// The bars that are pointed at, dragged over or chosen by keyboard.
    std::optional<std::pair<int, int>> marked() const;

Q_SIGNALS:
    /// By a click, a drag or Enter. Both ends are included.
    void chosen(int first, int last);
    void menuRequested(int bar, const QPoint& globalPlace);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    QRectF plot() const;
    double heightAt(double dollars) const;
    int barAt(double x) const;
    int lastBegun() const;
    void mark(int cursor, int anchor);
    void choose();
    void paintAxes(QPainter& painter) const;
    void paintBar(QPainter& painter, int index) const;
    void paintEarlier(QPainter& painter) const;

    std::vector<Bar> bars_;
    QString ifEmpty_;
    double step_ = 0; ///< Between the lines of the grid; 0 if there is nothing to draw.
    int steps_ = 1;
    int cursor_ = -1;
    int anchor_ = -1;
};

} // namespace headgate::ui
