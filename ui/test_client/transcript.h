#pragma once

#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The turns of a chat. It follows its end until the user scrolls away.
class Transcript : public QScrollArea {
    Q_OBJECT

public:
    Transcript();

    void reset();
    void addTurn(const QString& prompt, QWidget* reply);

private:
    QVBoxLayout* layout_;
    QLabel* invitation_ = nullptr;
    bool followsEnd_ = true;
};

} // namespace headgate::ui
