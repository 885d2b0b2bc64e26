#pragma once

#include <QWidget>

namespace headgate::ui {

/// Refusals over time: grey for those that a change leaves, coloured for those that it adds, and faint for
/// those that it spares.
class RefusalBars : public QWidget {
    Q_OBJECT

public:
    RefusalBars();

    void setCounts(std::vector<std::int64_t> before, std::vector<std::int64_t> after);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<std::int64_t> before_;
    std::vector<std::int64_t> after_;
};

} // namespace headgate::ui
