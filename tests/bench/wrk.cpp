#include "tests/bench/wrk.h"

#include "tests/bench/rig.h"

#include <QTemporaryFile>

namespace headgate::test {
namespace {

// The requests are made beforehand, so that wrk takes little of the two cores. Large ones are fewer.
constexpr const char* wrkScript = R"(
local requests, sent = {}, 0

function init(arguments)
    local key, users, bytes, fields = arguments[1], tonumber(arguments[2]), tonumber(arguments[3]), arguments[4]
    local models = {unpack(arguments, 5)}
    local prompt = ("Some plain words for a prompt. "):rep(bytes / 31 + 1):sub(1, bytes)
    for user = 0, math.min(users, math.floor(4e7 / bytes)) - 1 do
        local model = user % 5 == 0 and user / 5 % #models or user % math.min(3, #models)
        requests[user + 1] = wrk.format("POST", nil,
            {Authorization = "Bearer " .. key, ["Content-Type"] = "application/json", ["X-Headgate-User"] = "user-" .. user},
            ('{"model":"%s",%s,"messages":[{"role":"user","content":"%s"}]}'):format(models[model + 1], fields, prompt))
    end
end

function request()
    sent = sent + 1
    return requests[sent * 7919 % #requests + 1]
end

function done(summary, latency)
    local errors = summary.errors
    print("figures", summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
        errors.connect + errors.read + errors.write + errors.status)
end)";

} // namespace

WrkResult runWrk(const ApiTarget& target, const WrkLoad& load) {
    QTemporaryFile script;
    if (!script.open() || script.write(wrkScript) < 0 || !script.flush()) {
        throw Error("Cannot write wrk's script.");
    }
    QStringList arguments{"--threads=1",
                          QString("--connections=%1").arg(load.connections),
                          QString("--duration=%1s").arg(load.lasts.count()),
                          "--script=" + script.fileName(),
                          QString::fromStdString(target.url.text() + "/chat/completions"),
                          "--",
                          target.key.c_str(),
                          QString::number(endUsers),
                          QString::number(load.promptBytes),
                          load.fields.c_str()};
    for (const std::string& model : load.models) {
        arguments.append(model.c_str());
    }
    const Finished finished = Program("wrk", arguments).finish();
    const QStringList figures = finished.out.section("figures", 1).simplified().split(' ');
    if (figures.size() != 5 || figures[0] == "0" || figures[4] != "0") {
        throw Error("Calls failed under wrk: {}{}", finished.out.toStdString(), finished.err.toStdString());
    }
    const double calls = figures[0].toDouble();
    return {calls, calls / figures[1].toDouble() * 1e6, figures[2].toLongLong() * 1us,
            figures[3].toLongLong() * 1us};
}

} // namespace headgate::test
