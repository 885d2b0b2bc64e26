#include "ui/shell/profile_store.h"

#include "core/redis/address.h"
#include "ui/widgets/format.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QSettings>
#include <QUrl>
#include <qt6keychain/keychain.h>

namespace headgate::ui {
namespace {

constexpr Words<Profile::Way, 3> wayWords{"a way in", {"demo", "local", "connect"}};
constexpr int settingsFormat = 1;
constexpr const char* keychainService = "Headgate";

QString groupOf(Profile::Way way, const QString& name) {
    return text(wayWords[way]) +
           (way == Profile::Way::Connect ? '/' + QUrl::toPercentEncoding(name) : QByteArray());
}

// Each secret is kept with the address that it is for. If the keychain missed an update, an old key must not
// go to a new host.
Profile withSecrets(Profile profile, const QByteArray& secrets) {
    const QJsonDocument fields = QJsonDocument::fromJson(secrets);
    profile.apiKey = fields["apiKey"][text(profile.apiUrl)].toString().toStdString();
    profile.redisUrl =
        fields["redisUrl"][text(profile.redisUrl)].toString(text(profile.redisUrl)).toStdString();
    return profile;
}

} // namespace

QStringList ProfileStore::names() {
    QSettings settings;
    settings.beginGroup(text(wayWords[Profile::Way::Connect]));
    QStringList found = settings.childGroups();
    for (QString& name : found) {
        name = QUrl::fromPercentEncoding(name.toUtf8());
    }
    return found;
}

void ProfileStore::save(const Profile& profile) {
    const QString group = groupOf(profile.way, text(profile.name));
    const RedisAddress redis =
        profile.way == Profile::Way::Connect ? RedisAddress::parse(profile.redisUrl) : RedisAddress();
    QJsonObject secrets;
    if (!profile.apiKey.empty()) {
        secrets["apiKey"] = QJsonObject{{text(profile.apiUrl), text(profile.apiKey)}};
    }
    if (!redis.password.empty()) {
        secrets["redisUrl"] = QJsonObject{{text(redis.text()), text(profile.redisUrl)}};
    }

    QSettings settings;
    settings.setValue("format", settingsFormat);
    settings.setValue("last/way", text(wayWords[profile.way]));
    settings.setValue("last/name", text(profile.name));
    settings.beginGroup(group);
    settings.setValue("redisUrl", profile.way == Profile::Way::Connect ? text(redis.text()) : QString());
    settings.setValue("workspace", text(profile.workspace));
    settings.setValue("readOnly", profile.readOnly);
    settings.setValue("apiUrl", text(profile.apiUrl));
    settings.setValue("isGateway", profile.isGateway);
    settings.setValue("opensGateway", profile.opensGateway);
    settings.setValue("watchRules", text(profile.watchRules));
    if (secrets.isEmpty() && !secrets_.contains(group)) {
        return; // Secrets that a locked keychain did not hand over are still in it.
    }
    settings.setValue("hasSecrets", !secrets.isEmpty());
    const QByteArray packed = QJsonDocument(secrets).toJson(QJsonDocument::Compact);
    if (std::exchange(secrets_[group], packed) != packed) {
        auto* job = new QKeychain::WritePasswordJob(keychainService, this);
        job->setKey(group);
        job->setTextData(packed);
        job->start();
    }
}

void ProfileStore::load(Profile::Way way, const QString& name, const std::function<void(Profile)>& onLoaded) {
    const QString group = groupOf(way, name);
    QSettings settings;
    settings.beginGroup(group);
    const auto string = [&](const char* key, const std::string& usual = {}) {
        return settings.value(key, text(usual)).toString().toStdString();
    };
    const Profile profile{.way = way,
                          .name = name.toStdString(),
                          .redisUrl = string("redisUrl"),
                          .workspace = string("workspace", Profile().workspace),
                          .readOnly = settings.value("readOnly").toBool(),
                          .apiUrl = string("apiUrl"),
                          .isGateway = settings.value("isGateway").toBool(),
                          .opensGateway = settings.value("opensGateway").toBool(),
                          .watchRules = string("watchRules")};
    if (secrets_.contains(group) || !settings.value("hasSecrets").toBool()) {
        onLoaded(withSecrets(profile, secrets_.value(group)));
        return;
    }
    auto* job = new QKeychain::ReadPasswordJob(keychainService, this);
    job->setKey(group);
    connect(job, &QKeychain::Job::finished, this, [this, job, group, profile, onLoaded] {
        if (job->error() == QKeychain::NoError) {
            secrets_[group] = job->textData().toUtf8();
        }
        onLoaded(withSecrets(profile, secrets_.value(group)));
    });
    job->start();
}

void ProfileStore::loadLast(const std::function<void(Profile)>& onLoaded) {
    const QSettings settings;
    const QString word = settings.value("last/way").toString();
    Profile::Way way = Profile::Way::Demo;
    for (const Profile::Way other : {Profile::Way::Local, Profile::Way::Connect}) {
        way = word == text(wayWords[other]) ? other : way;
    }
    load(way, settings.value("last/name").toString(), onLoaded);
}

} // namespace headgate::ui
