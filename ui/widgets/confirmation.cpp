#include "ui/widgets/confirmation.h"

#include "ui/widgets/parts.h"

#include <QAccessible>
#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QTimer>

namespace headgate::ui {
namespace {

constexpr std::chrono::seconds confirmationTime(4);

} // namespace

void showConfirmation(QWidget* source, const QString& message) {
    QWidget* window = source;
    while (window->parentWidget() != nullptr) { // A dialog may be about to close.
        window = window->parentWidget();
    }
    delete window->findChild<QFrame*>("confirmation", Qt::FindDirectChildrenOnly);
    QFrame* note = frame("confirmation");
    note->setObjectName("confirmation");
    note->setAccessibleName(message);
    note->setAttribute(Qt::WA_TransparentForMouseEvents);
    note->setParent(window);
    auto* mark = new QLabel;
    mark->setPixmap(icon(Icon::Done, &Theme::good).pixmap({18, 18}, window->devicePixelRatio()));
    note->setLayout(row({mark, new Line("name", message)}));
    note->layout()->setContentsMargins(14, 10, 18, 10);
    note->show();
    note->resize(note->sizeHint().boundedTo(window->size() * 0.8));
    note->move((window->width() - note->width()) / 2, window->height() - note->height() - 28);
    QTimer::singleShot(confirmationTime, note, &QObject::deleteLater);

    QAccessibleEvent announcement(note, QAccessible::Alert);
    QAccessible::updateAccessibility(&announcement);
}

QString confirmSaved(QWidget* source, const QString& path, const QString& problem) {
    if (problem.isEmpty()) {
        showConfirmation(source, QObject::tr("Saved %1").arg(QFileInfo(path).fileName()));
    }
    return problem;
}

void copyToClipboard(QWidget* source, const QString& content) {
    QGuiApplication::clipboard()->setText(content);
    showConfirmation(source, QObject::tr("Copied"));
}

} // namespace headgate::ui
