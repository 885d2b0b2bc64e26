#include "tests/bench/parts.h"
#include "tests/bench/rig.h"
#include "tests/support/redis_process.h"
#include "tests/ui/console_driver.h"
#include "ui/charts/plot.h"
#include "ui/overview/overview_page.h"

#include <QPainter>

#include <random>

namespace headgate::test {
namespace {

Spread timeFrames(int count, const std::function<void()>& draw) {
    std::vector<Duration> frames;
    for (int frame = 0; frame < count; ++frame) {
        const Stopwatch drawing;
        draw();
        frames.push_back(drawing.elapsed());
    }
    return Spread(frames);
}

/// The same lines with a point for each second. What lay between the points is made up: a straight line, with
/// a hundredth of noise.
ChartLines unreduced(ChartLines lines) {
    std::minstd_rand random(20270104);
    for (ChartLine& line : lines) {
        std::vector<ChartPoint> points;
        for (std::size_t index = 1; index < line.points.size(); ++index) {
            const ChartPoint& from = line.points[index - 1];
            const ChartPoint& to = line.points[index];
            for (Instant at = from.at; at < to.at; at += 1s) {
                const double share = toSeconds(at - from.at) / toSeconds(to.at - from.at);
                points.push_back({at, std::lerp(from.value.value_or(0), to.value.value_or(0), share) *
                                          std::uniform_real_distribution(0.99, 1.01)(random)});
            }
        }
        line.points = std::move(points);
    }
    return lines;
}

Spread timeQtChartsAlone(const Charts& charts, QSize size) {
    const std::array all{unreduced(charts.fill), unreduced(charts.requests), unreduced(charts.tokens),
                         unreduced(charts.callCost)};
    std::array<ui::Plot, all.size()> plots{ui::Plot(false), ui::Plot(false), ui::Plot(false),
                                           ui::Plot(false)};
    const auto colors = ui::SeriesColors::among(charts);
    QPixmap picture(size);
    return timeFrames(10, [&] {
        for (std::size_t index = 0; index < all.size(); ++index) {
            picture.fill();
            QPainter painter(&picture);
            painter.setRenderHint(QPainter::Antialiasing);
            plots.at(index).setLines(all.at(index), colors, charts.from, charts.to);
            plots.at(index).paint(painter, picture.rect(), plots.at(index).highest(all.at(index)));
        }
    });
}

/// Until a picture of the window with its first figures is on disk.
Duration timeStart(const QStringList& arguments) {
    std::vector<Duration> starts;
    for (int round = 0; round < 5; ++round) {
        const QTemporaryDir folder;
        const QString picture = folder.filePath("first.png");
        const Stopwatch starting;
        Program console(HEADGATE_CONSOLE,
                        arguments + QStringList{"--screenshot", picture, "--after", "0.001"});
        await("the console has drawn", [&] { return QFile::exists(picture); });
        starts.push_back(starting.elapsed());
        console.finish();
    }
    return Spread(starts).median;
}

} // namespace

void benchFrames() {
    fmt::print("Overview frames: the Demo by user at 1440x900, drawn in software\n");
    ConsoleDriver console;
    console.open({});
    console.click("By user");
    auto* page = console.window().findChild<ui::OverviewPage*>();
    for (const QString range : {"Last 15 min", "Last hour", "Last 24 hours"}) {
        console.choose("Time range", range);
        QTest::qWait(1000);
        const Spread frames = timeFrames(300, [page] {
            page->refresh();
            page->repaint();
        });
        fmt::print("  {}: p50 {:.1f} ms, p99 {:.1f} ms\n", range.toStdString(), milliseconds(frames.median),
                   milliseconds(frames.p99));
        if (range == "Last hour") {
            const Spread alone =
                timeQtChartsAlone(console.charts(), page->findChild<ui::TimeChart*>()->size());
            fmt::print("    Its lines alone, given to Qt Charts with a point a second: p50 {:.1f} ms\n",
                       milliseconds(alone.median));
        }
    }
}

void benchStart() {
    const Rig rig;
    const SteadyLoad load(rig.through, 100, endUsers);
    rig.populate(endUsers);
    QTest::qWait(3000);
    fmt::print("From starting the console to its first charts, the median of five\n  Connected: {:.0f} ms\n",
               milliseconds(timeStart({"--redis", rig.redis.url().c_str()})));
    fmt::print("  The Demo: {:.0f} ms\n", milliseconds(timeStart({"--demo"})));
}

} // namespace headgate::test
