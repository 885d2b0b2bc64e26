#include "ui/routing/tier_card.h"

#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {

TierCard::TierCard(PolicyDraft& draft, const std::string& name)
    : draft_(draft), name_(name), models_(new OrderedList(tr("Models of the tier %1").arg(text(name)))) {
    setProperty("role", "well");
    QPushButton* remove = destructive(button(tr("Remove tier"), "quiet"));
    add_->setPlaceholderText(tr("Add a model"));
    QHBoxLayout* heading = row({new Line("name", text(name)), nullptr});
    heading->setContentsMargins(9, 0, 0, 0);
    heading->addLayout(models_->controls());
    QVBoxLayout* layout = column(this, 10, 6);
    layout->addLayout(heading);
    layout->addWidget(models_);
    QHBoxLayout* footer = row({add_, remove}, 24);
    footer->setStretch(0, 1);
    layout->addLayout(footer);
    refresh();

    connect(models_, &OrderedList::moveRequested, this,
            [this](int from, int to) { change([&](Tier& tier) { moveItem(tier, from, to); }); });
    connect(models_, &OrderedList::removeRequested, this,
            [this](int index) { change([&](Tier& tier) { tier.erase(tier.begin() + index); }); });
    connect(add_, &QComboBox::textActivated, this, [this](const QString& model) {
        change([&](Tier& tier) { tier.push_back(model.toStdString()); });
    });
    connect(remove, &QPushButton::clicked, this, [this] {
        Policy policy = draft_.policy();
        policy.tiers.erase(name_);
        draft_.replace(std::move(policy));
    });
}

void TierCard::change(const std::function<void(Tier&)>& action) {
    draft_.edit([&](Policy& policy) { action(policy.tiers[name_]); });
    refresh();
}

void TierCard::refresh() {
    const Policy& policy = draft_.policy();
    const Tier& tier = *policy.tiers.find(name_);
    QStringList listed;
    for (const std::string& model : tier) {
        const Model* known = policy.models.find(model);
        if (known == nullptr) { // The version that the draft was rebased on has removed it.
            listed.append(tr("%1  ·  not in the policy").arg(text(model)));
            continue;
        }
        const Rates& rates = known->price.rates;
        listed.append(
            tr("%1  ·  %2 / %3")
                .arg(text(model), Format::exactMoney(rates.input), Format::exactMoney(rates.output)));
    }
    models_->setItems(listed);

    QStringList others = stringList(policy.models.names());
    others.removeIf([&](const QString& model) { return std::ranges::contains(tier, model.toStdString()); });
    add_->clear();
    add_->addItems(others);
    add_->setCurrentIndex(-1);
    add_->setEnabled(!others.isEmpty());

    const Tier* applied = draft_.base().tiers.find(name_);
    setTone(this, applied != nullptr && *applied == tier ? Tone::Plain : Tone::Near);
}

} // namespace headgate::ui
