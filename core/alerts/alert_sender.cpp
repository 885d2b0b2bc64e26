#include "core/alerts/alert_sender.h"

#include "core/http/json.h"
#include "core/limiter/limiter.h"
#include "core/net/log.h"

#include <QUrl>

#include "core/store/linker.h"
#include <algorithm>

namespace headgate {
namespace {

constexpr Duration postTimeout = 5s;
constexpr Duration quietBeforeCleared = 30s; // So that a figure at its threshold does not flap.
constexpr int failuresBeforeAlert = 3;

/// Slack reads these three as markup, by which a user's name could ping a whole channel.
std::string asSlackText(const std::string& text) {
    return QString::fromStdString(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .toStdString();
}

} // namespace

Webhook Webhook::parse(const std::string& url) {
    const QUrl whole(QString::fromStdString(url).trimmed());
    try {
        Webhook webhook{
            ApiTarget::parse(whole.toString(QUrl::RemovePath | QUrl::RemoveQuery).toStdString(), "")};
        webhook.target.url.path = whole.path().isEmpty() ? "/" : whole.path(QUrl::FullyEncoded).toStdString();
        webhook.query = whole.hasQuery() ? '?' + whole.query(QUrl::FullyEncoded).toStdString() : "";
        return webhook;
    } catch (const BadInput& error) {
        throw BadInput("The webhook: {}", error.what());
    }
}

AlertSender::AlertSender(WorkspaceAddress address, const Webhook& webhook, Duration interval)
    : workspace_(std::move(address), 2s), webhook_(webhook.target), query_(webhook.query),
      hash_("alerts:" + keyIdOf(hashOfSecret(webhook.target.url.text() + webhook.query))),
      name_(Limiter::newGatewayId()), pause_(loop_.executor()), running_(loop_.executor()) {
    loop_.post([this, interval] { running_.spawn(run(interval)); });
}

AlertSender::~AlertSender() {
    loop_.wait(stop());
}

Task<> AlertSender::stop() {
    stopping_ = true;
    pause_.notify();
    co_await running_.join();
}

Task<> AlertSender::run(Duration interval) {
    while (!stopping_) {
        try {
            co_await checkAlerts();
            failuresInARow_ = 0;
        } catch (const Error&) {
            ++failuresInARow_;
        }
        co_await postRedisChange(failuresInARow_ == 0);
        co_await pause_.wait(interval);
    }
}

// Without Redis the gateways cannot elect a leader, so the last one stays in office.
Task<> AlertSender::postRedisChange(bool isReachable) {
    if (isLeader_ && !postedOutage_ && failuresInARow_ >= failuresBeforeAlert) {
        postedOutage_ =
            co_await post("Redis is unreachable, or the workspace is gone, so limits cannot be checked.");
    } else if (postedOutage_ && isReachable) {
        const bool isPosted = co_await post("Cleared: Redis answers again.");
        postedOutage_ = !isPosted;
    }
}

Task<> AlertSender::checkAlerts() {
    static const Script script = linkScript("lead_alerts");
    const ScriptReply reply = co_await workspace_.run(script, {pack(hash_, name_), {"speakers", hash_}});
    isLeader_ = reply.status == ScriptReply::Status::Done;
    if (!isLeader_) {
        co_return;
    }
    std::map<std::string, std::string> posted;
    for (Unpacker pairs(reply.results); !pairs.atEnd();) {
        const auto id = pairs.next<std::string>();
        pairs >> posted[id];
    }
    std::vector<std::string> noMoreUsers;
    const Survey live = co_await takeSurvey(workspace_, noMoreUsers);
    std::vector<ActiveAlert> active = co_await monitor_.read(workspace_, live);
    co_await postNextChange(std::move(posted), std::move(active));
}

// One post for each check, so that a slow webhook cannot outlast the leader's lease.
Task<> AlertSender::postNextChange(std::map<std::string, std::string> posted,
                                   std::vector<ActiveAlert> active) {
    const std::string key = workspace_.key(hash_);
    for (const ActiveAlert& alert : active) {
        quietSince_.erase(alert.id);
    }
    for (const ActiveAlert& alert : active) {
        if (posted.erase(alert.id) == 0) {
            if (const bool isPosted = co_await post(alert.message); isPosted) {
                co_await workspace_.redis().call(Command("HSET", key, alert.id, alert.message));
            }
            co_return;
        }
    }
    for (const auto& [id, message] : posted) {
        if (workspace_.now() - quietSince_.try_emplace(id, workspace_.now()).first->second >=
            quietBeforeCleared) {
            if (const bool isPosted = co_await post("Cleared: " + message); isPosted) {
                co_await workspace_.redis().call(Command("HDEL", key, id));
                quietSince_.erase(id);
            }
            co_return;
        }
    }
}

Task<bool> AlertSender::post(std::string text) {
    const std::string json =
        R"({"text":)" + jsonString(asSlackText(fmt::format("Headgate ({}): {}", workspace_.name(), text))) +
        "}";
    const Dialect anyJson;
    const Headers none;
    try {
        const auto connection = co_await webhook_.connect(postTimeout);
        co_await webhook_.post(*connection, anyJson, query_, none, json, postTimeout);
        co_await connection->awaitResponse();
        if (const int status = connection->reader.head().status; status / 100 != 2) {
            throw NetError("it answered {}", status);
        }
        co_return true;
    } catch (const NetError& error) {
        logEvent(Severity::Warning, "webhook_failed",
                 fmt::format("The webhook at {} did not take an alert ({}); it will be sent again.",
                             webhook_.url().authority(), error.what()));
        co_return false;
    }
}

} // namespace headgate
