#include "ui/shell/alert_strip.h"

#include "ui/operations/operation_dialogs.h"
#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr double notableShare = 0.4;

} // namespace

AlertStrip::AlertStrip() {
    QVBoxLayout* layout = column(this, 0, 6);
    for (Banner* banner : banners_) {
        layout->addWidget(banner);
    }
    hide();
}

std::optional<AlertStrip::Notice> AlertStrip::budgetNotice(const Status& status) {
    const Headline& headline = status.headline;
    const std::optional<BucketStatus>& budget = headline.dailyBudget;
    const bool isSpent =
        budget && (budget->isRefusing || budget->reading.used.count >= budget->reading.capacity.count);
    if (!isSpent && (!budget || !budget->runsOutAt)) {
        return std::nullopt;
    }
    Notice notice{isSpent ? Tone::Over : Tone::Near,
                  isSpent ? tr("The daily budget is refusing paid calls.")
                          : tr("At this pace the daily budget %1.").arg(Format::outlook(*budget, status)),
                  tr("Open the budget"), [this] { Q_EMIT limitsRequested({}); }};
    if (headline.topSpenderShare >= notableShare) {
        const QString name = Format::subject(headline.topSpender);
        notice.message += tr(" %1 has spent %2 of the last 10 minutes' total.")
                              .arg(name, Format::percent(headline.topSpenderShare));
        if (isBlocked(status, headline.topSpender)) {
            notice.message += tr(" It is blocked now.");
        }
        notice.actionCaption = tr("Open %1").arg(fontMetrics().elidedText(name, Qt::ElideRight, 200));
        notice.action = [this, user = headline.topSpender] { Q_EMIT subjectRequested(user); };
    }
    return notice;
}

AlertStrip::Notice AlertStrip::noticeOf(const ActiveAlert& alert) {
    Notice notice{alert.isGrave ? Tone::Over : Tone::Near, text(alert.message), tr("Open the budget"),
                  [this, alert] { Q_EMIT limitsRequested({alert.subject}); }};
    if (alert.isAboutRedis) {
        notice.actionCaption = tr("Check the setup");
        notice.action = [this] { Q_EMIT checkupRequested(); };
    } else if (alert.seenInCalls) {
        notice.actionCaption = tr("See the calls");
        notice.action = [this, alert] {
            Q_EMIT callsRequested({.subject = alert.subject, .outcome = alert.seenInCalls});
        };
    }
    return notice;
}

void AlertStrip::present(const Status& status, bool inFull) {
    std::vector<Notice> notices;
    if (status.state == Status::State::Live) {
        for (const ActiveAlert& alert : status.alerts) {
            notices.push_back(noticeOf(alert));
        }
        if (const std::optional<Notice> budget = inFull ? budgetNotice(status) : std::nullopt) {
            notices.insert(notices.begin(), *budget);
        }
        if (inFull && status.gateways.empty()) {
            notices.push_back({Tone::Near, tr("No gateway is running. Start one with “headgatectl serve”, or "
                                              "send a call from the test client.")});
        }
    }
    const std::size_t shown = std::min(notices.size(), inFull ? banners_.size() : 1);
    QStringList others;
    for (const Notice& notice : std::span(notices).subspan(shown)) {
        others.append(notice.message);
    }
    for (std::size_t index = 0; Banner* banner : banners_) {
        banner->setVisible(index < shown);
        if (index < shown) {
            const Notice& notice = notices[index++];
            const bool countsOthers = index == shown && !others.isEmpty();
            banner->say(notice.tone,
                        notice.message + (countsOthers ? tr(" And %1 more.").arg(others.size()) : QString()),
                        notice.actionCaption, notice.action);
            banner->setToolTip(countsOthers ? Format::toolTip(others.join('\n')) : QString());
        }
    }
    setVisible(shown > 0);
}

} // namespace headgate::ui
