#include "tests/bench/peers.h"

#include "tests/bench/rig.h"
#include "tests/support/redis_process.h"

#include <QStandardPaths>
#include <QTcpSocket>

namespace headgate::test {
namespace {

constexpr const char* nginxSettings = R"(
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1024; }}
http {{
    access_log off; keepalive_requests 1000000; client_max_body_size 32m; client_body_buffer_size 1m;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    default_type application/json;
    {}
    server {{ listen {}; location / {{ {} }} }}
}})";

constexpr const char* fixedReply =
    R"(return 200 '{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,)"
    R"("message":{"role":"assistant","content":"Noted."},"finish_reason":"stop"}],)"
    R"("usage":{"prompt_tokens":250,"completion_tokens":48,"total_tokens":298}}';)";

constexpr const char* bareProxy =
    R"(proxy_pass http://relay; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off;)";

constexpr const char* liteLlmSettings = R"(
model_list:
  - model_name: m
    litellm_params: {{model: openai/m, api_base: "{0}", api_key: none, rpm: 100000000, tpm: 900000000000}}
router_settings: {{routing_strategy: usage-based-routing-v2, redis_host: 127.0.0.1, redis_port: {1}}}
litellm_settings: {{telemetry: false}}
general_settings: {{master_key: sk-bench}}
)";

constexpr const char* plainScript = R"(
local state = redis.call('HMGET', KEYS[1], 'tokens', 'last_update')
redis.call('HMSET', KEYS[1], 'tokens', (tonumber(state[1]) or 100) - 0.5, 'last_update', ARGV[1])
return redis.call('EXPIRE', KEYS[1], 3600))";

} // namespace

QString Peer::write(const QString& name, const std::string& text) const {
    QFile file(folder_.filePath(name));
    file.open(QIODevice::WriteOnly);
    file.write(text.c_str());
    return file.fileName();
}

void Peer::start(const QString& path, const QStringList& arguments, const Environment& environment) {
    program_.emplace(path, arguments, environment);
    await(path.toStdString() + " listens", [this] {
        QTcpSocket socket;
        socket.connectToHost(QHostAddress::LocalHost, target_.url.endpoint.port);
        return socket.waitForConnected();
    });
}

void Peer::startNginx(const std::string& upstream, const std::string& location) {
    const QString settings =
        write("nginx.conf", fmt::format(nginxSettings, upstream, target_.url.endpoint.text(), location));
    start("/usr/sbin/nginx", {"-p", folder_.path(), "-e", "stderr", "-c", settings});
}

std::unique_ptr<Peer> Peer::fixedRelay() {
    auto peer = std::make_unique<Peer>();
    peer->startNginx("", fixedReply);
    return peer;
}

std::unique_ptr<Peer> Peer::nginx(const ApiTarget& relay) {
    auto peer = std::make_unique<Peer>();
    peer->startNginx(fmt::format("upstream relay {{ server {}; keepalive 256; keepalive_requests 1000000; }}",
                                 relay.url.endpoint.text()),
                     bareProxy);
    return peer;
}

std::unique_ptr<Peer> Peer::liteLlm(const ApiTarget& relay, const Endpoint& redis) {
    const QString path = QStandardPaths::findExecutable("litellm");
    if (path.isEmpty()) {
        return nullptr;
    }
    auto peer = std::make_unique<Peer>();
    const QString settings =
        peer->write("litellm.yaml", fmt::format(liteLlmSettings, relay.url.text(), redis.port));
    // LiteLLM would fetch its price list, and logs each call, which nobody reads.
    peer->start("sh",
                {"-c", R"(exec "$@" >/dev/null 2>&1)", "sh", path, "--config", settings, "--host",
                 "127.0.0.1", "--port", QString::number(peer->target_.url.endpoint.port), "--telemetry",
                 "False"},
                {{"LITELLM_LOCAL_MODEL_COST_MAP", "True"}, {"LITELLM_LOG", "ERROR"}});
    return peer;
}

double plainScriptMicroseconds(TestRedis& redis) {
    constexpr int repeats = 1000;
    constexpr int runsPerRound = 100;
    const std::string script = redis.call("SCRIPT", "LOAD", plainScript).text;
    const Duration before = cpuTimeOf(redis);
    for (int round = 0; round < repeats; ++round) {
        std::vector<Command> runs;
        for (int run = 0; run < runsPerRound; ++run) {
            runs.emplace_back("EVALSHA", script, "1",
                              fmt::format("plain-{}", (round * runsPerRound + run) % endUsers), "1234.5");
        }
        redis.wait(redis.workspace().redis().pipeline(std::move(runs)));
    }
    return toSeconds(cpuTimeOf(redis) - before) * 1e6 / (repeats * runsPerRound);
}

} // namespace headgate::test
