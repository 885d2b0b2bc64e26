#pragma once

#include "core/relay/upstream.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"
#include "ui/charts/time_chart.h"
#include "ui/shell/main_window.h"

#include <QTableView>
#include <QTemporaryDir>

namespace headgate::test {

/// The real window, worked as a person would: by what is visible, with the mouse and the keyboard. It has
/// settings and a data folder of its own.
class ConsoleDriver {
public:
    ConsoleDriver();

    static Profile profileFor(const TestRedis& redis, const std::optional<ApiTarget>& relay = {});

    /// Returns once the connection has succeeded or failed.
    void open(const Profile& profile);
    void awaitConnection();

    /// As after quitting and starting again.
    void restart();

    ui::MainWindow& window() { return *window_; }
    const Status& status() { return *window_->session().status(); }

    /// An empty one, until the page has had its first.
    template <typename Result>
    Result result() {
        const auto latest = window_->session().result<Result>();
        return latest ? *latest : Result();
    }

    /// The Overview's.
    Charts charts() {
        const ChartsPtr latest = result<OverviewResult>().charts;
        return latest ? *latest : Charts();
    }

    /// The visible widgets of this accessible name, from the top of the window down.
    template <typename Widget = QWidget>
    QList<Widget*> all(const QString& name) const {
        QList<Widget*> found;
        for (QWidget* widget : named(name)) {
            if (auto* typed = qobject_cast<Widget*>(widget)) {
                found.append(typed);
            }
        }
        return found;
    }

    /// The first of them, once there is one. Throws Error if none appears.
    template <typename Widget = QWidget>
    Widget* find(const QString& name) const {
        if (!QTest::qWaitFor([&] { return !all<Widget>(name).isEmpty(); }, patienceMs)) {
            throw Error("Nothing named '{}' is visible. The window says: {}", name.toStdString(),
                        text().toStdString());
        }
        return all<Widget>(name).first();
    }

    void click(const QString& buttonName) const;
    void type(const QString& fieldName, const QString& keys) const;
    void choose(const QString& boxName, const QString& item) const;
    void clickItem(const QString& listName, const QString& itemPart) const;

    /// Waits for a row with this text in a column, and clicks on it.
    void clickRow(const QString& tableName, const QString& name, int column = 0) const;

    /// From the menu, or from one of the menus that buttons have.
    void command(const QString& caption) const;

    /// Answers the file dialog that is open.
    void pickFile(const QString& path) const;

    /// Sends a prompt from the test client.
    void sendPrompt(const QString& prompt) const;

    /// What all visible labels and replies say, a line each.
    QString text() const;
    bool shows(const QString& part) const;

    QMap<QString, double> chart(const QString& title) const { return find<ui::TimeChart>(title)->latest(); }

    static constexpr int patienceMs = 20'000;

private:
    QList<QWidget*> named(const QString& name) const;

    QTemporaryDir home_;
    std::unique_ptr<ui::MainWindow> window_;
};

/// The first so many cells of the row that has this text in a column, with bars between.
QString tableRow(const QTableView* table, const QString& name, int cells, int column = 0);

} // namespace headgate::test

#define CHECK_SHOWS(console, part)                                                                           \
    QVERIFY2((console).shows(part), qPrintable("The window says: " + (console).text()))
