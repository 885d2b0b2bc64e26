#pragma once

#include "ui/shell/page.h"
#include "ui/tables/data_table.h"
#include "ui/users/user_panel.h"
#include "ui/widgets/segments.h"

namespace headgate::ui {

/// Who is spending?
class UsersPage : public Page {
    Q_OBJECT

public:
    UsersPage(Session& session, TimeFocus& focus);

    PageQuery query() const override;

    /// Shows the user of this qualified name or, if there is none, those whose names have it in them.
    void select(const std::string& name);

protected:
    void present(const Status& status) override;

private:
    void addCommands();
    void showUser(const std::string& name);
    UserQuery listQuery() const;
    QString summary(const UserList& list) const;

    TimeFocus& focus_;
    QLineEdit* search_ = lineEdit(tr("Search users"), tr("Name, plan or team"));
    Segments* period_ = new Segments({tr("Today"), tr("This month"), tr("Last month")});
    DataTable* table_;
    Line* summary_ = new Line("note");
    UserPanel* panel_;
    std::string sought_; ///< To be selected once the list has come.
};

} // namespace headgate::ui
