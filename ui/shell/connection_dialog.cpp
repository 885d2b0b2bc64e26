#include "ui/shell/connection_dialog.h"

#include "core/policy/limit.h"
#include "core/redis/address.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

#include <QFormLayout>
#include <QPointer>

namespace headgate::ui {
namespace {

using Way = Profile::Way;

struct Preset {
    const char* name;
    const char* url;
};

constexpr std::array<Preset, 6> presets{{{"HolySheep", "https://api.holysheep.ai/v1"},
                                         {"OpenAI", "https://api.openai.com/v1"},
                                         {"Anthropic", "https://api.anthropic.com/v1"},
                                         {"OpenRouter", "https://openrouter.ai/api/v1"},
                                         {"DeepSeek", "https://api.deepseek.com/v1"},
                                         {"Ollama", "http://localhost:11434/v1"}}};

// The items that come before the presets.
enum Choice { NoRelay, OtherRelay, RemoteGateway };

} // namespace

ConnectionDialog::ConnectionDialog(QWidget* parent, ProfileStore& store, Session& session, Way way)
    : QDialog(parent), store_(store), session_(session), current_(session.profile()), form_(new QFormLayout) {
    setWindowTitle(tr("Connection"));
    setAttribute(Qt::WA_DeleteOnClose);
    about_->setFixedWidth(520);
    name_->setEditable(true);
    name_->addItems(ProfileStore::names());
    name_->lineEdit()->setPlaceholderText(tr("A name to keep it under, such as production"));
    apiKey_->setEchoMode(QLineEdit::Password);
    preset_->addItems(
        {tr("None for now"), tr("Another OpenAI-compatible API"), tr("A running Headgate gateway")});
    for (const Preset& preset : presets) {
        preset_->addItem(preset.name, preset.url);
    }
    form_->setSpacing(10);
    for (QWidget* field : std::initializer_list<QWidget*>{name_, redisUrl_, workspace_, readOnly_, preset_,
                                                          apiUrl_, apiKey_, budget_, opensGateway_}) {
        form_->addRow(new Line(field->accessibleName().isEmpty() ? "" : "field", field->accessibleName()),
                      field);
    }

    QPushButton* cancel = button(tr("Cancel"));
    submit_->setDefault(true);
    QVBoxLayout* layout = column(this, 22, 16);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    layout->addLayout(row({ways_, nullptr}));
    layout->addWidget(about_);
    layout->addLayout(form_);
    layout->addWidget(problem_);
    layout->addWidget(findings_);
    findings_->hide();
    layout->addLayout(row({test_, nullptr, cancel, submit_}));

    connect(ways_, &Segments::chosen, this, &ConnectionDialog::chooseWay);
    connect(name_, &QComboBox::textActivated, this, &ConnectionDialog::load);
    connect(preset_, &QComboBox::activated, this, &ConnectionDialog::choosePreset);
    connect(readOnly_, &QCheckBox::toggled, this, &ConnectionDialog::arrange);
    connect(test_, &QPushButton::clicked, this, &ConnectionDialog::test);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(submit_, &QPushButton::clicked, this, &ConnectionDialog::submit);
    ways_->setCurrent(static_cast<int>(way));
    chooseWay();
}

void ConnectionDialog::chooseWay() {
    fill(current_.way == way() ? current_ : Profile{.way = way()});
    if (way() == Way::Local && current_.way != Way::Local) {
        load({});
    }
}

void ConnectionDialog::load(const QString& name) {
    store_.load(way(), name, [dialog = QPointer(this)](const Profile& profile) {
        if (dialog && dialog->way() == profile.way) {
            dialog->fill(profile);
        }
    });
}

void ConnectionDialog::fill(const Profile& profile) {
    loaded_ = profile;
    name_->setCurrentText(text(profile.name));
    redisUrl_->setText(text(profile.redisUrl));
    workspace_->setText(text(profile.workspace));
    readOnly_->setChecked(profile.readOnly && way() == Way::Connect);
    apiUrl_->setText(text(profile.apiUrl));
    apiKey_->setText(text(profile.apiKey));
    opensGateway_->setChecked(profile.opensGateway);
    const int relay = std::max<int>(preset_->findData(apiUrl_->text()), OtherRelay);
    const int unset = way() == Way::Local ? OtherRelay : NoRelay;
    const int known = profile.isGateway ? RemoteGateway : relay;
    preset_->setCurrentIndex(profile.apiUrl.empty() ? unset : known);
    problem_->report({});
    arrange();
}

void ConnectionDialog::choosePreset() {
    if (const QString url = preset_->currentData().toString(); url != apiUrl_->text()) {
        apiUrl_->setText(url);
        apiKey_->clear(); // One provider's key must not go to another.
    }
    arrange();
}

void ConnectionDialog::arrange() {
    const bool isConnect = way() == Way::Connect;
    const bool sends = way() != Way::Demo && !readOnly_->isChecked();
    test_->setVisible(way() != Way::Demo);
    findings_->hide();
    const bool hasApi = sends && preset_->currentIndex() != NoRelay;
    const bool isGateway = preset_->currentIndex() == RemoteGateway;
    for (const auto& [field, shown] :
         std::initializer_list<std::pair<QWidget*, bool>>{{name_, isConnect},
                                                          {redisUrl_, isConnect},
                                                          {workspace_, isConnect},
                                                          {readOnly_, isConnect},
                                                          {preset_, sends},
                                                          {apiUrl_, hasApi},
                                                          {apiKey_, hasApi},
                                                          {budget_, way() == Way::Local},
                                                          {opensGateway_, hasApi && !isGateway}}) {
        form_->setRowVisible(field, shown);
    }
    qobject_cast<QLabel*>(form_->labelForField(apiUrl_))
        ->setText(isGateway ? tr("Gateway URL") : tr("Relay URL"));
    const std::array<QString, 3> about{tr("Simulated users and a simulated relay, on a private Redis that is "
                                          "thrown away afterwards. Nothing leaves "
                                          "this machine, and nothing is billed."),
                                       tr("A private Redis that keeps its data in your data folder, and that "
                                          "headgatectl shares. Calls go to your own "
                                          "relay, and cost what it charges."),
                                       tr("Your team's Redis. Connecting and watching write nothing to it. A "
                                          "relay or gateway is needed only for the "
                                          "test client.")};
    about_->setText(about.at(static_cast<std::size_t>(way())));
}

Profile ConnectionDialog::typedProfile() const {
    const auto typed = [](const QLineEdit* edit) {
        return edit->isHidden() ? std::string() : edit->text().trimmed().toStdString();
    };
    Profile profile{.way = way(),
                    .redisUrl = typed(redisUrl_),
                    .workspace = workspace_->text().trimmed().toStdString(),
                    .readOnly = readOnly_->isChecked(),
                    .apiUrl = typed(apiUrl_),
                    .apiKey = typed(apiKey_),
                    .isGateway = preset_->currentIndex() == RemoteGateway,
                    .opensGateway = !opensGateway_->isHidden() && opensGateway_->isChecked(),
                    .watchRules = loaded_.watchRules};
    profile.check();
    if (!typed(budget_).empty()) {
        profile.dailyBudget = typedAmount(Unit::Usd, budget_->text()).money();
    }
    if (way() == Way::Connect) {
        const std::string name = typed(name_->lineEdit());
        profile.name = name.empty() ? RedisAddress::parse(profile.redisUrl).endpoint.text() : name;
    }
    return profile;
}

void ConnectionDialog::test() {
    try {
        session_.test(typedProfile(), this, [this](const QString& findings, bool isWell) {
            findings_->setText(findings);
            setTone(findings_, isWell ? Tone::Good : Tone::Over);
            test_->setEnabled(true);
        });
        problem_->report({});
        findings_->setText(tr("Testing…"));
        setTone(findings_, Tone::Plain);
        findings_->show();
        test_->setEnabled(false);
    } catch (const BadInput& error) {
        problem_->report(error.what());
    }
}

void ConnectionDialog::submit() {
    try {
        const Profile profile = typedProfile();
        accept();
        Q_EMIT chosen(profile);
    } catch (const BadInput& error) {
        problem_->report(error.what());
    }
}

} // namespace headgate::ui
