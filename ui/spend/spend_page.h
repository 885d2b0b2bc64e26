#pragma once

#include "core/session/spend_reader.h"
#include "ui/shell/page.h"
#include "ui/widgets/gauge.h"

#include <QTimer>

namespace headgate::ui {

class CauseList;
class PolicyDraft;
class SpendChart;
class SpendPickers;
class SpendTable;
class SpendTiles;

/// Where the money went, why that changed, and where the period will end.
class SpendPage : public Page {
    Q_OBJECT

public:
    SpendPage(Session& session, PolicyDraft& draft);

    /// Asks another question, from which Back returns.
    void explore(const SpendQuery& query);

    /// What is on screen, or null.
    const SpendReportPtr& shownReport() const { return shown_; }

protected:
    void present(const Status& status) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void addCommands();
    void layOut();
    void forgetConnection();

    void setQuery(const SpendQuery& query);
    void narrow(const SpendFilters& filters);
    void goBack();
    void askForFilter();
    void showCalls(const SpendFilters& filters, Instant from, Instant to);

    void read(SpendReader::Delivery delivery);
    void take(const SpendReportPtr& report);
    void fail(const QString& reason);
    void stopReading();
    void showReport(const SpendReportPtr& report);
    void showFilters();
    void showProgress();

    PolicyDraft& draft_;
    SpendQuery query_;
    std::vector<SpendQuery> earlierQueries_;
    std::optional<WorkspaceAddress> address_;
    bool isAskingAddress_ = false;

    SpendReader reader_;
    SpendReportPtr latest_; ///< Of `query_`.
    SpendReportPtr shown_;
    QTimer settling_; ///< While it runs, the former report stays, so that a quick reading does not flicker.
    Stopwatch sinceStart_;
    Duration nextReadingAfter_{};
    std::int64_t stampRead_ = 0;
    bool isStopped_ = false;

    SpendPickers* pickers_;
    SpendTiles* tiles_;
    SpendChart* chart_;
    CauseList* causes_;
    SpendTable* table_;
    QWidget* filterBar_ = new QWidget;
    QHBoxLayout* filters_ = row({});
    Line* note_ = new Line("note");
    Gauge* progress_ = new Gauge;
    QPushButton* backButton_ = iconButton(Icon::Back, tr("Back"));
    QPushButton* stop_ = button(tr("Stop"), "quiet");
    QAction* back_ = nullptr;
    QAction* showCalls_ = nullptr;
    QAction* narrow_ = nullptr;
};

} // namespace headgate::ui
