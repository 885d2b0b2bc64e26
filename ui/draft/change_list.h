#pragma once

#include "core/policy/diff.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// Differences between two policies, in plain words.
class ChangeList : public QWidget {
    Q_OBJECT

public:
    ChangeList() : layout_(column(this, 0, 4)) {}

    void setChanges(const std::vector<Change>& changes);

private:
    QVBoxLayout* layout_;
    std::vector<Change> shown_;
};

} // namespace headgate::ui
