#include "ui/test_client/trial_line.h"

#include "core/session/jobs.h"
#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {
namespace {

constexpr std::chrono::milliseconds afterTyping = 200ms;
constexpr std::chrono::milliseconds betweenTrials = 1s;

} // namespace

TrialLine::TrialLine(Session& session) : session_(session) {
    setProperty("role", "note");
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setMinimumWidth(1);
    hide();
    due_.setSingleShot(true);
    connect(&due_, &QTimer::timeout, this, &TrialLine::tryCalls);
    connect(&session, &Session::opened, this, [this] { setCalls(calls_); });
}

void TrialLine::setCalls(std::vector<ChatPrompt> calls) {
    calls_ = std::move(calls);
    ++question_;
    if (calls_.empty()) {
        due_.stop();
        hide();
    } else {
        due_.start(afterTyping);
    }
}

void TrialLine::say(Tone tone, const QString& words) {
    setText(words);
    setTone(this, tone);
    show();
    due_.start(betweenTrials);
}

void TrialLine::tryCalls() {
    if (!parentWidget()->isVisible() || window()->isMinimized()) {
        due_.start(betweenTrials);
        return;
    }
    session_.start(
        job::tryCalls(calls_), this,
        [this, question = question_](const std::vector<Trial>& trials) {
            if (question != question_) {
                return;
            }
            Money most;
            for (const Trial& trial : trials) {
                most += trial.mostCost;
            }
            const auto kept = std::ranges::find(trials, false, &Trial::goesNow);
            if (kept == trials.end()) {
                say(Tone::Plain,
                    (trials.size() == 1
                         ? tr("At most %1 on %2 · would go now")
                               .arg(Format::exactMoney(most), ui::text(trials.front().model))
                         : tr("At most %1 in all · each would go now").arg(Format::exactMoney(most))));
                return;
            }
            const QString cost =
                most > Money() ? tr("At most %1 · ").arg(Format::exactMoney(most)) : QString();
            const std::string& model = calls_[static_cast<std::size_t>(kept - trials.begin())].model;
            say(Tone::Near, cost + tr("%1 would not go now: %2").arg(ui::text(model), kept->obstacle));
        },
        [this, question = question_](const QString& reason) {
            if (question == question_) {
                say(Tone::Over, reason);
            }
        });
}

} // namespace headgate::ui
