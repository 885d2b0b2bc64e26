#include "ui/test_client/compare_pane.h"

#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::size_t fewestSides = 2;
constexpr std::size_t mostSides = 5;

bool isWhole(const ReplyCard* card) {
    return card != nullptr && card->result() && card->result()->error.isEmpty() &&
           !card->result()->wasStopped;
}

std::optional<Money> costOf(const ReplyCard* card) {
    return card != nullptr && card->record() ? std::optional(card->record()->cost) : std::nullopt;
}

/// A wait for a limit says nothing about the model.
Duration latencyOf(const ChatResult& result, Duration sinceSending) {
    return std::max(sinceSending - result.waited, Duration());
}

/// Whether `card` is whole and beats every other that is, of which there must be one.
template <typename Figure>
bool isBest(const ReplyCard* card, const std::vector<const ReplyCard*>& whole, Figure figure) {
    return isWhole(card) && whole.size() > 1 && std::ranges::all_of(whole, [&](const ReplyCard* other) {
               return other == card || (figure(card) && figure(card) < figure(other));
           });
}

} // namespace

ComparePane::ComparePane(Session& session) : PromptPane(session, CallOptions::Use::Compare) {
    auto* middle = new QWidget;
    middle->setLayout(columns_);
    columns_->setContentsMargins(0, 6, 0, 0);
    setLayout(row({cardAround(middle)}));
    while (sides_.size() < fewestSides) {
        addModel();
    }
    connect(&session, &Session::opened, this,
            [this] { std::ranges::for_each(sides_, [this](Side& side) { forget(side); }); });
}

void ComparePane::addModel() {
    if (sides_.size() == mostSides) {
        return;
    }
    Side& side = sides_.emplace_back();
    auto* scroller = new QScrollArea;
    side.replies = scrollingColumn(scroller, 0);
    side.whole->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    setTone(side.merits, Tone::Good);
    QHBoxLayout* head = row({side.model, side.remove}, 2);
    head->setStretch(0, 1);
    QVBoxLayout* layout = column(side.whole, 0, 7);
    layout->addLayout(head);
    layout->addLayout(row({side.cost, side.merits, nullptr}));
    layout->addWidget(side.latency);
    layout->addWidget(scroller, 1);
    columns_->addWidget(side.whole, 1);
    connect(side.remove, &QPushButton::clicked, this, [this, whole = side.whole] { remove(whole); });
    connect(side.model, &QComboBox::currentTextChanged, this, [this, whole = side.whole] {
        forget(*std::ranges::find(sides_, whole, &Side::whole));
        updateTrial();
    });
    if (const RulesPtr rules = session().status()->rules) {
        offerModels(*rules->policy);
    }
    forget(side);
    updateTrial();
}

void ComparePane::remove(const QWidget* whole) {
    const auto side = std::ranges::find(sides_, whole, &Side::whole);
    forget(*side);
    side->whole->hide();
    side->whole->deleteLater();
    sides_.erase(side);
    showFigures();
    updateTrial();
}

void ComparePane::forget(Side& side) {
    if (side.card) {
        side.card->stop();
    }
    side.card.clear();
    clear(side.replies);
    showFigures();
}

// A new column starts with a model that no other has.
void ComparePane::offerModels(const Policy& policy) {
    QStringList unused = stringList(policy.models.names());
    for (const Side& side : sides_) {
        const QString before = side.model->currentText();
        setItems(side.model, modelChoices(policy));
        if (side.model->currentText() != before) {
            side.model->setCurrentText(unused.value(0));
            updateTrial();
        }
        unused.removeAll(side.model->currentText());
    }
}

void ComparePane::present(const Status& status) {
    PromptPane::present(status);
    offerModels(*status.rules->policy);
}

std::vector<ChatPrompt> ComparePane::callsFor(const ChatPrompt& prompt) const {
    std::vector<ChatPrompt> calls;
    for (const Side& side : sides_) {
        calls.emplace_back(prompt).model = side.model->currentText().toStdString();
    }
    return calls;
}

void ComparePane::adopt(const QList<ReplyCard*>& cards) {
    for (auto card = cards.begin(); Side& side : sides_) {
        forget(side);
        side.card = *card++;
        side.card->makeCompact();
        side.replies->addWidget(side.card);
        side.replies->addStretch(1);
        connect(side.card, &ReplyCard::finished, this, &ComparePane::showFigures);
        connect(side.card, &ReplyCard::lookedUp, this, &ComparePane::showFigures);
    }
    showFigures();
}

void ComparePane::showFigures() {
    std::vector<const ReplyCard*> whole;
    bool isSettled = true;
    for (const Side& side : sides_) {
        isSettled = isSettled && (!side.card || !side.card->isBusy());
        if (isWhole(side.card)) {
            whole.push_back(side.card);
        }
    }
    const auto timeOf = [](const ReplyCard* card) {
        return std::optional(latencyOf(*card->result(), card->result()->took));
    };
    for (const Side& side : sides_) {
        side.remove->setVisible(sides_.size() > fewestSides);
        side.cost->setText(costOf(side.card) ? Format::exactMoney(*costOf(side.card)) : Format::unknown());
        side.latency->setText(side.card ? QString() : tr("Its cost, latency and reply will be here."));
        if (isWhole(side.card)) {
            const ChatResult& result = *side.card->result();
            side.latency->setText(
                tr("First token %1, done in %2")
                    .arg(Format::duration(latencyOf(result, result.firstToken.value_or(result.took))),
                         Format::duration(*timeOf(side.card))));
        }
        QStringList merits{isBest(side.card, whole, costOf) ? tr("cheapest") : QString(),
                           isBest(side.card, whole, timeOf) ? tr("fastest") : QString()};
        merits.removeAll(QString());
        side.merits->setText(isSettled ? merits.join(tr(", ")) : QString());
    }
}

} // namespace headgate::ui
