#pragma once

#include "core/session/session.h"
#include "ui/shell/profile_store.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/segments.h"

#include <QCheckBox>
#include <QDialog>

class QFormLayout;

namespace headgate::ui {

/// Asks for one of the three ways in.
class ConnectionDialog : public QDialog {
    Q_OBJECT

public:
    /// Starts from the session's profile if that is of the way asked for.
    ConnectionDialog(QWidget* parent, ProfileStore& store, Session& session, Profile::Way way);

Q_SIGNALS:
    void chosen(const headgate::Profile& profile);

private:
    Profile::Way way() const { return static_cast<Profile::Way>(ways_->current()); }
    void chooseWay();
    void choosePreset();
    void load(const QString& name);
    void fill(const Profile& profile);
    void arrange();
    Profile typedProfile() const;
    void test();
    void submit();

    ProfileStore& store_;
    Session& session_;
    Profile current_;
    Profile loaded_;
    QFormLayout* form_;
    Segments* ways_ = new Segments({tr("Demo"), tr("Local"), tr("Connect")});
    QLabel* about_ = paragraph("dim");
    QComboBox* name_ = comboBox(tr("Profile"));
    QLineEdit* redisUrl_ = lineEdit(tr("Redis URL"), QStringLiteral("redis://:password@host:6379"));
    QLineEdit* workspace_ = lineEdit(tr("Workspace"));
    QCheckBox* readOnly_ = new QCheckBox(tr("Read-only: watch, and never write or send"));
    QComboBox* preset_ = comboBox(tr("Relay"));
    QLineEdit* apiUrl_ = lineEdit(tr("Relay URL"), QStringLiteral("https://api.example.com/v1"));
    QLineEdit* apiKey_ = lineEdit(tr("Key"), tr("Kept in the system keychain, or else only in memory"));
    QLineEdit* budget_ =
        lineEdit(tr("Daily budget"), tr("In USD. Leave empty to keep it; a new store starts at $20"));
    QCheckBox* opensGateway_ = new QCheckBox(tr("Open the gateway to applications on this machine"));
    ProblemLabel* problem_ = new ProblemLabel;
    QLabel* findings_ = paragraph();
    QPushButton* test_ = button(tr("Test"));
    QPushButton* submit_ = button(tr("Open"), "primary");
};

} // namespace headgate::ui
