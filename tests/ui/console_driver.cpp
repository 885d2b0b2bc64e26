#include "tests/ui/console_driver.h"

#include <QFileDialog>
#include <QListWidget>
#include <QSettings>
#include <QTextEdit>

namespace headgate::test {
namespace {

QModelIndex cellWith(const QTableView* table, const QString& name, int column) {
    const QAbstractItemModel& model = *table->model();
    return model.rowCount() == 0
               ? QModelIndex()
               : model.match(model.index(0, column), Qt::DisplayRole, name, 1, Qt::MatchExactly).value(0);
}

} // namespace

ConsoleDriver::ConsoleDriver() {
    qputenv("XDG_DATA_HOME", home_.path().toUtf8());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, home_.path());
    QCoreApplication::setOrganizationName("headgate");
    QLocale::setDefault(QLocale(QLocale::English));
    ui::applyTheme(true);
    restart();
}

void ConsoleDriver::restart() {
    window_.reset();
    window_ = std::make_unique<ui::MainWindow>();
    window_->show();
    if (!QTest::qWaitForWindowActive(window_.get())) {
        throw Error("The window did not open.");
    }
}

Profile ConsoleDriver::profileFor(const TestRedis& redis, const std::optional<ApiTarget>& relay) {
    return {.way = Profile::Way::Connect,
            .name = "test",
            .redisUrl = redis.url(),
            .apiUrl = relay ? relay->url.text() : "",
            .apiKey = relay ? relay->key : ""};
}

void ConsoleDriver::open(const Profile& profile) {
    window_->session().open(profile);
    awaitConnection();
}

void ConsoleDriver::awaitConnection() {
    if (!QTest::qWaitFor([this] { return status().state != Status::State::Connecting; }, 3 * patienceMs)) {
        throw Error("The console is still connecting.");
    }
}

QList<QWidget*> ConsoleDriver::named(const QString& name) const {
    QList<QWidget*> found = window_->findChildren<QWidget*>();
    found.removeIf(
        [&](const QWidget* widget) { return !widget->isVisible() || widget->accessibleName() != name; });
    std::ranges::stable_sort(found, {},
                             [](const QWidget* widget) { return widget->mapToGlobal(QPoint()).y(); });
    return found;
}

void ConsoleDriver::click(const QString& buttonName) const {
    if (!QTest::qWaitFor([&] { return find<QAbstractButton>(buttonName)->isEnabled(); }, patienceMs)) {
        throw Error("'{}' stays disabled. The window says: {}", buttonName.toStdString(),
                    text().toStdString());
    }
    QTest::mouseClick(find<QAbstractButton>(buttonName), Qt::LeftButton);
}

void ConsoleDriver::type(const QString& fieldName, const QString& keys) const {
    QWidget* field = find(fieldName);
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Backspace);
    QTest::keyClicks(field, keys);
}

void ConsoleDriver::choose(const QString& boxName, const QString& item) const {
    auto* box = find<QComboBox>(boxName);
    QTest::keyClick(box, Qt::Key_Home);
    for (int step = 0; step < box->count() && box->currentText() != item; ++step) {
        QTest::keyClick(box, Qt::Key_Down);
    }
    if (box->currentText() != item) {
        throw Error("'{}' does not offer '{}'.", boxName.toStdString(), item.toStdString());
    }
}

void ConsoleDriver::clickItem(const QString& listName, const QString& itemPart) const {
    QCoreApplication::processEvents();
    auto* list = find<QListWidget>(listName);
    const QList<QListWidgetItem*> items =
        list->findItems(itemPart, Qt::MatchExactly) +
        list->findItems(itemPart, Qt::MatchContains | Qt::MatchCaseSensitive);
    if (items.isEmpty()) {
        throw Error("'{}' does not list '{}'.", listName.toStdString(), itemPart.toStdString());
    }
    list->setFocus();
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(items.first()).center());
}

void ConsoleDriver::clickRow(const QString& tableName, const QString& name, int column) const {
    auto* table = find<QTableView>(tableName);
    if (!QTest::qWaitFor([&] { return cellWith(table, name, column).isValid(); }, patienceMs)) {
        throw Error("'{}' has no row for '{}'.", tableName.toStdString(), name.toStdString());
    }
    table->scrollTo(cellWith(table, name, column));
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                      table->visualRect(cellWith(table, name, column)).center());
}

void ConsoleDriver::command(const QString& caption) const {
    for (QAction* action : window_->actions() + window_->findChildren<QAction*>()) {
        if (action->text() == caption && action->isEnabled()) {
            action->trigger();
            return;
        }
    }
    throw Error("The command '{}' is not offered.", caption.toStdString());
}

QString tableRow(const QTableView* table, const QString& name, int cells, int column) {
    const QModelIndex found = cellWith(table, name, column);
    QStringList texts;
    for (int cell = 0; found.isValid() && cell < cells; ++cell) {
        texts.append(found.siblingAtColumn(cell).data().toString());
    }
    return texts.join(" | ");
}

void ConsoleDriver::pickFile(const QString& path) const {
    QDialog* dialog = window_->findChildren<QFileDialog*>().last();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    dialog->accept();
}

void ConsoleDriver::sendPrompt(const QString& prompt) const {
    type("Prompt", prompt);
    click("Send");
}

QString ConsoleDriver::text() const {
    QStringList lines;
    for (const QLabel* label : window_->findChildren<QLabel*>()) {
        if (label->isVisible() && !label->text().isEmpty()) {
            lines.append(label->text());
        }
    }
    for (const QTextEdit* reply : all<QTextEdit>("Reply")) {
        lines.append(reply->toPlainText());
    }
    return lines.join('\n');
}

bool ConsoleDriver::shows(const QString& part) const {
    return QTest::qWaitFor([&] { return text().contains(part); }, patienceMs);
}

} // namespace headgate::test
