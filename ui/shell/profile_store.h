#pragma once

#include "core/session/profile.h"

#include <QMap>
#include <QObject>

#include <functional>

namespace headgate::ui {

/// Remembers profiles between starts. Their passwords and keys go to the system's keychain or, where there
/// is none, stay in memory; they are never written to the settings.
class ProfileStore : public QObject {
public:
    /// The names of the profiles for Connect.
    static QStringList names();

    /// Also makes it the one that the next start opens.
    void save(const Profile& profile);

    /// These call back once the keychain has answered. For a profile that was never saved, they give a new
    /// one.
    void load(Profile::Way way, const QString& name, const std::function<void(Profile)>& onLoaded);
    void loadLast(const std::function<void(Profile)>& onLoaded);

private:
    QMap<QString, QByteArray> secrets_;
};

} // namespace headgate::ui
