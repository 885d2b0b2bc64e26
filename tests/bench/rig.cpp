#include "tests/bench/rig.h"

#include <QRegularExpression>

#include <ctime>

namespace headgate::test {
namespace {

RelayAnswer answerAtOnce(const ApiRequest& request, const HttpHead& /*head*/) {
    RelayAnswer answer = RelayAnswer::of(request, request.cap.value_or(1));
    answer.pausesAfter = request.cap == capOfOpenStreams ? std::optional(1) : std::nullopt;
    return answer;
}

} // namespace

const char* const sixLimits = R"(
models:
  m:
    price: {input: 0.10, output: 0.42}
    limits: [{tokens: 900000000000, per: minute, burst: 900000000000}, {concurrent: 100000}]
limits: [{usd: 100000, per: day}]
default_plan: free
plans:
  free:
    limits: [{requests: 100000, per: minute}, {requests: 1000000, per: day}, {usd: 1000, per: month}]
)";

std::string policyThatLists(int users) {
    std::string policy = std::string(sixLimits) + "users:\n";
    for (int user = 0; user < users; ++user) {
        policy += fmt::format("  user-{}: {{plan: free}}\n", user);
    }
    return policy;
}

Rig::Rig(const Endpoint& relayAt)
    : version(redis.apply(sixLimits)), relay(relayAt, "", answerAtOnce),
      gateway(HEADGATECTL, {"serve", "--listen", "0", "--threads", "1", "--redis", redis.url().c_str(),
                            "--relay", relay.target().url.text().c_str()}),
      through{gateway.url(), redis.key("app", true)} {}

void Rig::populate(int users) const {
    runLoad(through, {.connections = 64, .calls = users, .users = users, .takesTurns = true});
}

void Rig::timeCommand(const QStringList& arguments, const QByteArray& input) const {
    const Stopwatch running;
    const Finished finished =
        Program("/usr/bin/time", QStringList{"--format", "%M", HEADGATECTL} + arguments,
                {{"HEADGATE_REDIS_URL", redis.url().c_str()}, {"HEADGATE_KEY", through.key.c_str()}})
            .finish(input);
    if (finished.status != 0) {
        throw Error("{}{}", finished.out.toStdString(), finished.err.toStdString());
    }
    static const QRegularExpression pathOrUrl(R"( \S*/\S*)");
    fmt::print("  {}: {:.0f} ms, {:.0f} MB\n", arguments.join(' ').remove(pathOrUrl).toStdString(),
               milliseconds(running.elapsed()),
               finished.err.trimmed().section('\n', -1).toDouble() * 1.024e-3);
}

Duration cpuTimeOf(TestRedis& redis) {
    const std::string info = redis.call("INFO", "server").text;
    constexpr std::string_view field = "process_id:";
    return cpuTimeOf(std::stoll(info.substr(info.find(field) + field.size())));
}

Duration cpuTimeOf(qint64 process) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(static_cast<pid_t>(process), &clock) != 0 || clock_gettime(clock, &time) != 0) {
        throw Error("The CPU time of process {} cannot be read.", process);
    }
    return time.tv_sec * 1s + time.tv_nsec / 1000 * 1us;
}

} // namespace headgate::test
