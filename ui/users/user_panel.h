#pragma once

#include "core/session/session.h"
#include "core/store/client_key.h"
#include "ui/charts/chart_card.h"
#include "ui/widgets/fact_list.h"

namespace headgate::ui {

/// All about one user, and what can be done about it.
class UserPanel : public QFrame {
    Q_OBJECT

public:
    UserPanel(Session& session, TimeFocus& focus);

    const std::string& user() const { return user_; }

    /// Takes a qualified name. An empty one hides the panel.
    void setUser(const std::string& name);
    void present(const StatusPtr& status, const UsersResult& result);
    void createKey();

Q_SIGNALS:
    void closeRequested();
    void blockRequested();
    void limitsRequested(const headgate::Owner& owner);
    void callsRequested(const headgate::CallQuery& query);
    void failed(const QString& reason);

private:
    Subject subject() const { return Subject::ofUser(user_); }
    QLayout* chartGrid(TimeFocus& focus);
    void showStanding(const Status& status, const std::optional<std::string>& givenPlan);
    void showModels(const UserList& list, UserQuery::Period period);
    void showCalls(const Status& status, const CallList& list);
    void openCalls(CallQuery query);
    void readKeys();
    void showKeys(const std::vector<ClientKey>& keys);

    Session& session_;
    std::string user_;
    bool isService_ = false;
    Line* name_ = new Line("change");
    QLabel* standing_ = paragraph("dim");
    QPushButton* block_ = button(tr("Block…"));
    Legend* legend_ = new Legend;
    std::vector<ChartCard*> charts_;
    FactList* models_ = new FactList(tr("Models"));
    FactList* limits_ = new FactList(tr("Limits"));
    QVBoxLayout* keys_ = new QVBoxLayout;
    FactList* calls_;
};

} // namespace headgate::ui
