#pragma once

#include "core/session/session.h"
#include "ui/widgets/parts.h"

class QMenu;

namespace headgate::ui {

/// The pages, the menu, and the state of the connection.
class Sidebar : public QFrame {
    Q_OBJECT

public:
    explicit Sidebar(QMenu* menu);

    /// Adds a button that triggers a checkable action, and follows it.
    void addPage(QAction* action, const QString& title);
    void addRule();

    void present(const Profile& profile, const Status& status);

    /// Where the gateway for applications is, or why it is not; empty if there is to be none.
    void showGateway(const QString& message, Tone tone);

Q_SIGNALS:
    void connectionRequested(headgate::Profile::Way way);

private:
    QVBoxLayout* pages_ = new QVBoxLayout;
    QWidget* waysOut_ = new QWidget;
    QLabel* gateway_ = paragraph("note");
    Line* dot_ = new Line("", QStringLiteral("●"));
    Line* name_ = new Line;
    Line* state_ = new Line("note");
};

} // namespace headgate::ui
