#include "core/base/files.h"
#include "core/base/terminal.h"
#include "core/net/log.h"
#include "core/redis/address.h"
#include "ui/billing/statement_pages.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/file_picker.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QSettings>
#include <QTimer>

namespace headgate {
namespace {

enum ExitStatus { Done = 0, Failed = 1, BadUsage = 2 };

class Options {
public:
    explicit Options(const QStringList& arguments) {
        parser_.addOptions({{"demo", "Open the Demo, which is simulated."},
                            {"redis", "Connect to this Redis.", "URL"},
                            {"workspace", "Open this workspace.", "NAME"},
                            {"read-only", "Watch, and never write or send."},
                            {"page", "Start on this page.", "NAME"},
                            {"theme", "light or dark.", "THEME"},
                            {"size", "The window's size, such as 1280x720.", "WxH"},
                            {"screenshot", "Save a picture of the window, and exit.", "FILE.png"},
                            {"after", "Wait this long before the screenshot.", "SECONDS", "1"},
                            {"print-statement", "For headgatectl statement --pdf.", "FILE.pdf"},
                            {"version", "Print the version."},
                            {{"h", "help"}, "Print this help."}});
        if (!parser_.parse(arguments)) {
            throw BadInput("{} See --help.", parser_.errorText().toStdString());
        }
        if (!parser_.positionalArguments().isEmpty() || (has("demo") && has("redis"))) {
            throw BadInput("Give --demo or --redis URL, or neither; see --help.");
        }
        if (has("theme") && value("theme") != "light" && value("theme") != "dark") {
            throw BadInput("--theme is light or dark.");
        }
        applyTo({}).check();
    }

    bool has(const QString& name) const { return parser_.isSet(name); }
    QString value(const QString& name) const { return parser_.value(name); }
    QString help() const { return parser_.helpText(); }

    /// `profile` is the last one used, which the options replace or amend.
    Profile applyTo(Profile profile) const {
        if (has("demo")) {
            profile = {};
        } else if (has("redis")) {
            const std::string url = value("redis").toStdString();
            profile = {.way = Profile::Way::Connect,
                       .name =
                           RedisAddress::parse(url).endpoint.text() + " (--redis)", // Never a saved one's.
                       .redisUrl = url};
        }
        profile.workspace = has("workspace") ? value("workspace").toStdString() : profile.workspace;
        profile.readOnly = profile.readOnly || has("read-only");
        return profile;
    }

private:
    QCommandLineParser parser_;
};

void arrange(ui::MainWindow& window, const Options& options) {
    if (options.has("page")) {
        if (!window.pageNames().contains(options.value("page"))) {
            throw BadInput("There is no page '{}'; use one of: {}.", options.value("page").toStdString(),
                           window.pageNames().join(", ").toStdString());
        }
        window.showPage(options.value("page"));
    }
    if (options.has("size")) {
        const QSize size(options.value("size").section('x', 0, 0).toInt(),
                         options.value("size").section('x', 1).toInt());
        if (size.isEmpty()) {
            throw BadInput("--size is a width and a height, such as 1280x720.");
        }
        window.resize(size);
    }
}

void takeScreenshotOnceConnected(ui::MainWindow& window, const Options& options) {
    const auto delay = std::chrono::duration_cast<std::chrono::milliseconds>(
        parseDuration(options.value("after").toStdString() + "s"));
    auto* timer = new QTimer(&window);
    QObject::connect(&window.session(), &Session::updated, timer, [&window, timer, delay] {
        if (window.session().status()->state != Status::State::Connecting && !timer->isActive()) {
            timer->start(delay);
        }
    });
    QObject::connect(timer, &QTimer::timeout, &window, [&window, path = options.value("screenshot")] {
        const QString problem = ui::savePicture(path, window.grab());
        if (!problem.isEmpty()) {
            printErr("headgate: {}\n", problem.toStdString());
        }
        QCoreApplication::exit(problem.isEmpty() ? Done : Failed);
    });
}

void printStatement(const QString& path) {
    QFile input;
    input.open(stdin, QIODevice::ReadOnly);
    SavedFile(path).commit(ui::StatementPages(StatementSheet::fromBytes(input.readAll())).pdf());
}

int run(int argc, char** argv) {
    QStringList arguments;
    for (const char* argument : std::span(argv, static_cast<std::size_t>(argc))) {
        arguments.append(argument);
    }
    const Options options(arguments);
    const bool onlyPrints = options.has("help") || options.has("version");
    if (options.has("print-statement")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        const QGuiApplication forItsFonts(argc, argv);
        printStatement(options.value("print-statement"));
        return Done;
    }
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        if (!onlyPrints && !options.has("screenshot")) {
            throw Error(
                "There is no display to open the console on; without one, use headgatectl, which is beside "
                "this program.");
        }
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("headgate");
    QApplication::setApplicationName("headgate");
    if (onlyPrints) {
        printOut("{}", options.has("help") ? options.help().toStdString() : HEADGATE_VERSION "\n");
        return Done;
    }
    if (QLocale().language() == QLocale::C) {
        QLocale::setDefault(QLocale(QLocale::English)); // Which, unlike C, groups thousands.
    }
    startLog(LogFormat::Text);
    ui::applyTheme(options.has("theme") ? options.value("theme") == "dark"
                                        : QSettings().value("dark", true).toBool());

    ui::MainWindow window;
    arrange(window, options);
    if (options.has("screenshot")) {
        takeScreenshotOnceConnected(window, options);
    }
    const auto open = [&](const Profile& last) { window.session().open(options.applyTo(last)); };
    if (options.has("demo") || options.has("redis")) {
        open({});
    } else {
        window.profiles().loadLast(open);
    }
    window.show();
    return QApplication::exec();
}

} // namespace
} // namespace headgate

int main(int argc, char** argv) {
    try {
        return headgate::run(argc, argv);
    } catch (const std::exception& error) {
        headgate::printErr("headgate: {}\n", error.what());
        return dynamic_cast<const headgate::BadInput*>(&error) != nullptr ? headgate::BadUsage
                                                                          : headgate::Failed;
    }
}
