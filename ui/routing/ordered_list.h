#pragma once

#include "ui/widgets/parts.h"

class QListWidget;

namespace headgate::ui {

/// Numbered items that are put in order by dragging, by Alt+Up and Alt+Down, or by buttons. It does not
/// reorder itself: it asks its owner to, who then sets the items again.
class OrderedList : public QWidget {
    Q_OBJECT

public:
    explicit OrderedList(const QString& accessibleName);

    void setItems(const QStringList& items);

    /// A figure at the right of each item.
    void setNotes(const QStringList& notes);
    int current() const;
    void setCurrent(int index);

    /// Move up, move down and remove, for the owner to place.
    QHBoxLayout* controls() const { return controls_; }

Q_SIGNALS:
    void moveRequested(int from, int to);
    void removeRequested(int index);
    void currentChanged();

private:
    void addControl(Icon glyph, const QString& name, const QKeySequence& keys, int offset);
    void move(int from, int to);
    void enableControls();

    QListWidget* list_;
    QHBoxLayout* controls_ = row({}, 0);
    QList<std::pair<QPushButton*, int>> buttons_;
};

/// Moves one item of a vector to another place.
template <typename Item>
void moveItem(std::vector<Item>& items, int from, int to) {
    Item item = std::move(items.at(static_cast<std::size_t>(from)));
    items.erase(items.begin() + from);
    items.insert(items.begin() + to, std::move(item));
}

} // namespace headgate::ui
