#include "ui/shell/sidebar.h"

#include "ui/widgets/format.h"

#include <QAction>

namespace headgate::ui {

Sidebar::Sidebar(QMenu* menu) {
    setObjectName("sidebar");
    setFixedWidth(190);
    QVBoxLayout* layout = column(this, 10, 4);
    layout->setContentsMargins(10, 15, 10, 18);

    QPushButton* menuButton = iconButton(Icon::Menu, tr("Menu"));
    menuButton->setMenu(menu);
    menuButton->setShortcut(Qt::Key_F10);
    QHBoxLayout* brand = row({new Line("brand", QStringLiteral("Headgate")), nullptr, menuButton});
    brand->setContentsMargins(10, 3, 0, 10);
    layout->addLayout(brand);
    pages_->setSpacing(2);
    layout->addLayout(pages_);
    layout->addStretch(1);

    QVBoxLayout* ways = column(waysOut_, 0, 6);
    ways->setContentsMargins(0, 0, 0, 10);
    for (const auto& [caption, way] : {std::pair(tr("Use my own relay…"), Profile::Way::Local),
                                       std::pair(tr("Connect to a Redis…"), Profile::Way::Connect)}) {
        QPushButton* choice = button(caption);
        connect(choice, &QPushButton::clicked, this,
                [this, chosen = way] { Q_EMIT connectionRequested(chosen); });
        ways->addWidget(choice);
    }
    layout->addWidget(waysOut_);

    auto* footer = new QVBoxLayout;
    footer->setContentsMargins(10, 0, 0, 0);
    footer->setSpacing(4);
    footer->addWidget(gateway_);
    footer->addLayout(row({dot_, name_, nullptr}, 6));
    footer->addWidget(state_);
    layout->addLayout(footer);
    dot_->setFixedWidth(12);
    gateway_->setContentsMargins(0, 0, 0, 8);
    gateway_->hide();
}

void Sidebar::addPage(QAction* action, const QString& title) {
    QPushButton* entry = button(title, "page");
    entry->setIcon(action->icon());
    entry->setIconSize({22, 18});
    entry->setCheckable(true);
    entry->setAutoExclusive(true);
    connect(entry, &QPushButton::clicked, action, &QAction::trigger);
    connect(action, &QAction::toggled, entry, &QPushButton::setChecked);
    pages_->addWidget(entry);
}

void Sidebar::addRule() {
    QHBoxLayout* inset = row({frame("rule")});
    inset->setContentsMargins(10, 5, 10, 5);
    pages_->addLayout(inset);
}

void Sidebar::present(const Profile& profile, const Status& status) {
    const bool isDemo = profile.way == Profile::Way::Demo;
    waysOut_->setVisible(isDemo);
    const QString name = profile.way == Profile::Way::Local ? tr("Local") : text(profile.name);
    const QString place = isDemo ? tr("Demo, all simulated") : name;
    name_->setText(profile.readOnly ? tr("%1, read-only").arg(place) : place);

    switch (status.state) {
    case Status::State::Live:
        setTone(dot_, Tone::Good);
        state_->setText(
            (status.gateways.size() == 1 ? tr("1 gateway") : tr("%1 gateways").arg(status.gateways.size())) +
            tr(" · policy v%1").arg(status.rules->version));
        break;
    case Status::State::NoWorkspace:
        setTone(dot_, Tone::Good);
        state_->setText(tr("connected · no workspace"));
        break;
    case Status::State::Connecting:
        setTone(dot_, Tone::Near);
        state_->setText(tr("connecting…"));
        break;
    default:
        setTone(dot_, Tone::Over);
        state_->setText(status.state == Status::State::Denied ? tr("not permitted") : tr("not connected"));
    }
}

void Sidebar::showGateway(const QString& message, Tone tone) {
    gateway_->setText(message);
    gateway_->setVisible(!message.isEmpty());
    setTone(gateway_, tone);
}

} // namespace headgate::ui
