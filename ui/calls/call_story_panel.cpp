#include "ui/calls/call_story_panel.h"

#include "core/ledger/hold_account.h"
#include "ui/widgets/format.h"

#include <QPainter>

#include <algorithm>

namespace headgate::ui {
namespace {

/// A step's dot, with the line down to the next step.
class Marker : public QWidget {
public:
    explicit Marker(Tone tone) : tone_(tone) { setFixedWidth(16); }
    bool leadsOn = false;

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        if (leadsOn) {
            painter.fillRect(QRect(6, 19, 2, height() - 20), theme().line);
        }
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme().of(tone_));
        painter.drawEllipse(QPointF(7, 9), 4, 4);
    }

private:
    Tone tone_;
};

} // namespace

CallStoryPanel::CallStoryPanel() {
    setProperty("role", "card");
    setFixedWidth(380);
    auto* scroller = new QScrollArea;
    column(this, 17, 0)->addWidget(scroller);
    QVBoxLayout* layout = scrollingColumn(scroller, 16);
    steps_->setSpacing(0);
    layout->addLayout(head_);
    layout->addLayout(steps_);
    layout->addLayout(links_);
    layout->addWidget(limits_);
    links_->setAlignment(Qt::AlignLeft);
    layout->addStretch(1);
}

void CallStoryPanel::allowClosing() {
    QPushButton* close = iconButton(Icon::Close, tr("Close"));
    head_->addWidget(close);
    connect(close, &QPushButton::clicked, this, &CallStoryPanel::closeRequested);
}

void CallStoryPanel::showNote(const QString& note) {
    clear(steps_);
    clear(links_);
    steps_->addWidget(paragraph("dim", note));
}

void CallStoryPanel::addStep(Tone tone, const QString& title, const QString& detail) {
    if (steps_->count() > 0) {
        QWidget* above = steps_->itemAt(steps_->count() - 1)->layout()->itemAt(0)->widget();
        dynamic_cast<Marker&>(*above).leadsOn = true;
    }
    auto* words = new QVBoxLayout;
    words->setSpacing(3);
    words->setContentsMargins(0, 0, 0, 18);
    words->addWidget(new Line("", title));
    words->addWidget(paragraph("note", detail));
    QHBoxLayout* step = row({new Marker(tone)}, 10);
    step->addLayout(words, 1);
    steps_->addLayout(step);
}

void CallStoryPanel::addRouting(const CallRecord& call, const RulesPtr& rules) {
    const CallStory& story = call.story;
    QString why = story.tier.empty() ? tr("Asked for by name") : tr("Tier %1").arg(text(story.tier));
    if (story.route && rules && rules->version == story.policyVersion) {
        const Route& route = rules->policy->routes.at(static_cast<std::size_t>(*story.route - 1));
        why += tr(", by route %1: %2").arg(*story.route).arg(text(route.conditionText()));
    }
    if (!call.relay.empty() && call.relay != defaultRelay) {
        why += tr(", through the relay %1").arg(text(call.relay));
    }
    addStep(Tone::Plain, tr("Routed to %1").arg(text(call.model)), why);
    if (!story.setbacks.empty()) {
        addStep(Tone::Near, tr("Tried %1 times").arg(story.setbacks.size() + 1),
                tr("Before the last, at no cost: %1").arg(text(joined(story.setbacks))));
    }
}

void CallStoryPanel::addAnswer(const CallRecord& call) {
    const CallStory& story = call.story;
    const QString took = Format::duration(story.took);
    const QString timing =
        story.firstToken ? tr("First token %1, done in %2").arg(Format::duration(*story.firstToken), took)
                         : tr("After %1").arg(took);
    if (story.took > 0s) { // Otherwise its gateway died, or the application called its provider itself.
        addStep(story.status == 200 && story.errorCode.empty() ? Tone::Plain : Tone::Over,
                story.errorCode.empty() ? tr("Relay answered %1").arg(story.status)
                                        : tr("Failed: %1").arg(inWords(story.errorCode)),
                timing);
    }
    const std::array<QString, 4> basis{
        tr("Usage reported by the relay"), tr("Estimated, as the relay's report or the price is incomplete"),
        tr("Unconfirmed: no answer came, so its likely cost is booked"), tr("A failed call costs nothing")};
    QStringList parts{basis.at(static_cast<std::size_t>(call.outcome))};
    if (!story.variants.empty()) {
        parts << tr("served as %1").arg(text(joined(story.variants)));
    }
    if (story.fees > Money()) {
        parts << tr("%1 in fees").arg(Format::exactMoney(story.fees));
    }
    if (story.statedCost) {
        parts << tr("the relay stated %1").arg(Format::exactMoney(*story.statedCost));
    }
    if (call.isOverHold()) {
        parts << tr("more than was held");
    }
    addStep(call.outcome == Outcome::Reported ? Tone::Good : Tone::Near,
            tr("Settled at %1").arg(Format::exactMoney(call.cost)),
            tr("%1 in, %2 out. ").arg(Format::count(call.usage.input), Format::count(call.usage.output)) +
                parts.join("; "));
}

void CallStoryPanel::showCall(const CallRecord& call, const RulesPtr& rules) {
    const CallStory& story = call.story;
    clear(steps_);
    clear(links_);
    QStringList about{
        tr("%1 priority%2")
            .arg(text(priorityWords[story.priority]), story.fromTestClient ? tr(", as a test") : QString())};
    for (const auto& [words, name] :
         {std::pair(tr("team %1"), call.team), {tr("key %1"), call.key}, {tr("tag %1"), call.tag}}) {
        if (!name.empty()) {
            about << words.arg(text(name));
        }
    }
    about << text(call.id);
    addStep(Tone::Plain, tr("From %1").arg(Format::subject(call.subject())), about.join(" · "));
    if (!call.model.empty()) {
        addRouting(call, rules);
    }
    if (story.waited > 0s) {
        const QString otherCause =
            story.setbacks.empty() ? tr("For Redis or a count of the input") : tr("Between tries");
        addStep(Tone::Near, tr("Waited %1").arg(Format::duration(story.waited)),
                story.limit.empty() ? otherCause : tr("For %1").arg(text(story.limit)));
    }
    if (call.outcome == Outcome::Refused) {
        addStep(
            Tone::Over, tr("Refused with %1").arg(story.status),
            tr("%1. It took nothing from any limit.")
                .arg(story.limit.empty() ? inWords(story.errorCode) : tr("By %1").arg(text(story.limit))));
        return;
    }
    if (call.outcome == Outcome::Released) {
        addStep(Tone::Plain, tr("Released"), tr("An operator took its unconfirmed spend off the ledger"));
        return;
    }
    const QString checked = story.limitsChecked == 1
                                ? tr("1 limit checked")
                                : tr("%1 limits checked in one step").arg(story.limitsChecked);
    addStep(Tone::Plain, tr("Admitted, %1 held").arg(Format::exactMoney(call.held)),
            (text(holdAccount(story)) + ' ' + checked).trimmed());
    if (story.chosenCap) {
        addStep(story.reachedChosenCap ? Tone::Near : Tone::Plain, tr("Capped by the gateway"),
                text(capAccount(story)));
    }
    addAnswer(call);
}

void CallStoryPanel::addLink(const QString& caption, std::function<void()> action) {
    QPushButton* link = button(caption);
    links_->addWidget(link);
    connect(link, &QPushButton::clicked, this, std::move(action));
}

void CallStoryPanel::showLimits(const Subject& user, const std::vector<const BucketStatus*>& buckets) {
    std::vector<FactList::Fact> facts;
    facts.reserve(buckets.size());
    for (const BucketStatus* bucket : buckets) {
        facts.push_back(FactList::Fact::of(*bucket));
    }
    limits_->setHeading(facts.empty()
                            ? tr("No limit applies to %1").arg(Format::subject(user))
                            : tr("Limits on %1's calls, as they are now").arg(Format::subject(user)));
    limits_->setFacts(facts);
    limits_->show();
}

} // namespace headgate::ui
