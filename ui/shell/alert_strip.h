#pragma once

#include "core/ledger/call_query.h"
#include "core/monitor/status.h"
#include "ui/widgets/banner.h"

namespace headgate::ui {

/// What needs attention now, each with the way to its cause.
class AlertStrip : public QWidget {
    Q_OBJECT

public:
    AlertStrip();

    /// In full, it has room for two, and also tells of the daily budget's pace and of there being no gateway.
    void present(const Status& status, bool inFull);

Q_SIGNALS:
    void subjectRequested(const headgate::Subject& subject);
    void limitsRequested(const headgate::Owner& owner);
    void checkupRequested();
    void callsRequested(const headgate::CallQuery& query);

private:
    struct Notice {
        Tone tone = Tone::Near;
        QString message;
        QString actionCaption;
        std::function<void()> action;
    };

    std::optional<Notice> budgetNotice(const Status& status);
    Notice noticeOf(const ActiveAlert& alert);

    std::array<Banner*, 2> banners_{new Banner, new Banner};
};

} // namespace headgate::ui
