#pragma once

#include <QButtonGroup>
#include <QFrame>

namespace headgate::ui {

/// A choice of one among a few, side by side.
class Segments : public QFrame {
    Q_OBJECT

public:
    /// Small segments have no frame, for use inside a form.
    explicit Segments(const QStringList& captions, bool small = false);

    int current() const { return group_.checkedId(); }
    void setCurrent(int index);
    void setOffered(int index, bool offered);

Q_SIGNALS:
    /// By the user.
    void chosen(int index);

private:
    QButtonGroup group_;
};

} // namespace headgate::ui
