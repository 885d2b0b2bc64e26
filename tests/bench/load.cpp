#include "tests/bench/load.h"

#include "core/net/event_loop.h"
#include "tests/support/http_call.h"

#include <QCoreApplication>

#include <algorithm>
#include <random>

namespace headgate::test {
namespace {

class Run {
public:
    Run(const ApiTarget& target, const Load& load)
        : load_(load),
          upstream_(ApiTarget{{target.url.endpoint, load.onlyAdmits ? "/headgate/v1" : target.url.path},
                              target.key}),
          body_(Chat{.fields = R"("max_tokens":48)", .prompt = madeUpWords(load.promptBytes)}.body()) {}

    Task<> all() {
        TaskGroup connections(Executor::current());
        running_ = {};
        for (int connection = 0; connection < load_.connections; ++connection) {
            connections.spawn(keepCalling());
        }
        co_await connections.join();
    }

    std::vector<Duration> latencies;

private:
    int draw(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

    std::string madeUpWords(std::size_t bytes) {
        std::string text(bytes, ' ');
        std::ranges::generate(text,
                              [&] { return draw(0, 5) == 0 ? ' ' : static_cast<char>(draw('a', 'z')); });
        return text;
    }

    Task<std::string> post(const Dialect& endpoint, const Headers& headers, std::string_view body) {
        auto connection = co_await upstream_.connect(1min);
        co_await upstream_.post(*connection, endpoint, "", headers, body, 1min);
        co_await connection->awaitResponse();
        std::string reply = co_await connection->reader.readAll(1U << 20U);
        if (connection->reader.head().status != 200) {
            throw Error("{}", reply);
        }
        upstream_.recycle(std::move(connection));
        co_return reply;
    }

    Task<> admitAndSettle(const Headers& headers) {
        static constexpr Dialect admit{.path = "/admit"};
        static constexpr Dialect settle{.path = "/settle"};
        const std::string admitted =
            co_await post(admit, headers, R"({"model":"m","input_tokens":250,"max_output_tokens":48})");
        const std::string bill = fmt::format(
            R"({{"hold":"{}","usage":{{"prompt_tokens":250,"completion_tokens":48}}}})",
            QJsonDocument::fromJson(QByteArray::fromStdString(admitted))["hold"].toString().toStdString());
        co_await post(settle, headers, bill);
    }

    Task<> keepCalling() {
        Event pause(Executor::current());
        while (sent_ < load_.calls) {
            const int number = sent_++;
            Duration lateness{};
            if (load_.perSecond > 0) {
                const Duration early = Duration(1s) * number / load_.perSecond - running_.elapsed();
                lateness = std::max(-early, Duration());
                co_await pause.wait(early);
            }
            Headers headers;
            headers.add(
                "x-headgate-user",
                fmt::format("user-{}", load_.takesTurns ? number % load_.users : draw(0, load_.users - 1)));
            const Stopwatch calling;
            if (load_.onlyAdmits) {
                co_await admitAndSettle(headers);
            } else {
                co_await post(chatDialect, headers, body_);
            }
            latencies.push_back(lateness + calling.elapsed());
        }
    }

    Load load_;
    Upstream upstream_;
    std::minstd_rand random_{20270104};
    std::string body_;
    Stopwatch running_;
    int sent_ = 0;
};

} // namespace

Spread::Spread(std::vector<Duration> all) {
    std::ranges::sort(all);
    median = all.at(all.size() / 2);
    p99 = all.at(all.size() * 99 / 100);
    longest = all.back();
}

LoadResult runLoad(const ApiTarget& target, const Load& load) {
    const EventLoop loop;
    Run run(target, load);
    const Stopwatch running;
    loop.wait(run.all());
    if (std::ssize(run.latencies) != load.calls) {
        throw Error("Only {} of {} calls succeeded.", run.latencies.size(), load.calls);
    }
    return {load.calls / toSeconds(running.elapsed()), Spread(std::move(run.latencies))};
}

SteadyLoad::SteadyLoad(const ApiTarget& target, int perSecond, int users)
    : program_(QCoreApplication::applicationFilePath(),
               {command, target.url.text().c_str(), target.key.c_str(), QString::number(perSecond),
                QString::number(users)}) {}

void SteadyLoad::run(const QStringList& arguments) {
    constexpr int mostSeconds = 300;
    const int perSecond = arguments.at(2).toInt();
    runLoad({BaseUrl::parse(arguments.at(0).toStdString()), arguments.at(1).toStdString()},
            {.connections = 64,
             .calls = perSecond * mostSeconds,
             .users = arguments.at(3).toInt(),
             .perSecond = perSecond});
}

} // namespace headgate::test
