#include "ui/test_client/call_options.h"

#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::size_t mostUsersOffered = 200;

} // namespace

QPlainTextEdit* textBox(const QString& accessibleName, const QString& placeholder, int height) {
    auto* box = new QPlainTextEdit;
    box->setAccessibleName(accessibleName);
    box->setPlaceholderText(placeholder);
    box->setTabChangesFocus(true);
    box->setFixedHeight(height);
    box->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    return box;
}

QStringList modelChoices(const Policy& policy) {
    return (policy.routes.empty() ? QStringList() : QStringList{text(autoModel)}) +
           stringList(policy.tiers.names()) + stringList(policy.models.names());
}

QString whoPays(const Profile& profile, const Subject& user) {
    if (profile.readOnly) {
        return CallOptions::tr("This connection is read-only, so nothing can be sent.");
    }
    if (profile.isGateway) {
        return CallOptions::tr("Counts against the key's user or, with a service key, against %1.")
            .arg(Format::subject(user));
    }
    return (profile.way == Profile::Way::Demo
                ? CallOptions::tr("Counts against %1's limits. The relay is simulated.")
                : CallOptions::tr("Counts against %1's limits, and costs real money."))
        .arg(Format::subject(user));
}

CallOptions::CallOptions(Use use) : system_(textBox(tr("System prompt"), tr("none"), 56)) {
    user_->setEditable(true);
    priority_->setCurrentIndex(static_cast<int>(use == Use::Batch ? Priority::Batch : Priority::Normal));
    more_->setCheckable(true);
    more_->setMinimumWidth(96);
    QHBoxLayout* first = row({}, 10);
    QHBoxLayout* second = row({}, 10);
    const auto add = [this](QHBoxLayout* line, QWidget* field, int share, bool isOffered = true) {
        if (isOffered) {
            line->addLayout(captioned(field), share);
        } else {
            field->setParent(this);
            field->hide();
        }
    };
    add(first, user_, 4);
    add(first, model_, 4, use != Use::Compare);
    add(first, priority_, 3);
    add(first, maxCost_, 3);
    first->addWidget(more_, 0, Qt::AlignBottom);
    add(second, maxTokens_, 1);
    add(second, temperature_, 1);
    add(second, topP_, 1);
    add(second, maxWait_, 1, use != Use::Batch);

    auto* details = new QWidget;
    QVBoxLayout* detailLines = column(details, 0, 10);
    detailLines->addLayout(captioned(system_));
    detailLines->addLayout(second);
    QVBoxLayout* layout = column(this, 0, 10);
    layout->addLayout(first);
    layout->addWidget(details);
    details->hide();

    connect(more_, &QPushButton::toggled, details, &QWidget::setVisible);
    connect(system_, &QPlainTextEdit::textChanged, this, &CallOptions::noteChange);
    for (const QComboBox* box : {user_, model_, priority_}) {
        connect(box, &QComboBox::currentTextChanged, this, &CallOptions::noteChange);
    }
    for (const QLineEdit* field : {maxCost_, maxTokens_, temperature_, topP_, maxWait_}) {
        connect(field, &QLineEdit::textChanged, this, &CallOptions::noteChange);
    }
}

// What is folded away still applies, so the button tells of it.
void CallOptions::noteChange() {
    const qsizetype set = parameters().size() + (typedIn(maxWait_).empty() ? 0 : 1);
    more_->setText(set == 0 ? tr("More…") : tr("More (%1)").arg(set));
    Q_EMIT changed();
}

void CallOptions::present(const Status& status) {
    const Policy& policy = *status.rules->policy;
    if (!user_->hasFocus()) {
        const std::vector<std::string_view> listed = policy.users.names();
        QStringList users = stringList(std::span(listed).first(std::min(listed.size(), mostUsersOffered)));
        customers_.removeIf([this](const auto& entry) { return entry.key() != user_->currentText(); });
        for (const Subject& active : status.activeUsers) {
            users.append(Format::subject(active));
            if (!active.service.empty()) {
                customers_[users.back()] = active;
            }
        }
        users.sort();
        users.prepend(text(consoleUser));
        users.removeDuplicates();
        setItems(user_, users);
    }
    setItems(model_, modelChoices(policy));
}

Subject CallOptions::user() const {
    const QString typed = user_->currentText().trimmed();
    return customers_.value(
        typed, {Subject::Kind::User, typed.isEmpty() ? std::string(consoleUser) : typed.toStdString()});
}

ChatPrompt CallOptions::prompt() const {
    ChatPrompt prompt{.user = user().name,
                      .service = user().service,
                      .model = model(),
                      .priority = static_cast<Priority>(priority_->currentIndex()),
                      .system = system_->toPlainText().trimmed().toStdString()};
    readField(prompt.maxCost, maxCost_, Money::parse, Fractions::Possible);
    readField(prompt.maxTokens, maxTokens_, parseMaxTokens);
    readField(prompt.temperature, temperature_, parseTemperature, Fractions::Possible);
    readField(prompt.topP, topP_, parseTopP, Fractions::Possible);
    readIfGiven(prompt.maxWait, maxWait_->accessibleName().toStdString(), typedIn(maxWait_),
                [](const std::string& typed) { return typedDuration(text(typed)); });
    return prompt;
}

QVariantMap CallOptions::parameters() const {
    QVariantMap typed{{"system", system_->toPlainText()}};
    for (const auto& [name, field] : saved_.asKeyValueRange()) {
        typed[name] = field->text();
    }
    typed.removeIf([](QVariantMap::iterator entry) { return entry->toString().trimmed().isEmpty(); });
    return typed;
}

void CallOptions::setParameters(const QVariantMap& parameters) {
    system_->setPlainText(parameters["system"].toString());
    for (const auto& [name, field] : saved_.asKeyValueRange()) {
        field->setText(parameters[name].toString());
    }
}

} // namespace headgate::ui
