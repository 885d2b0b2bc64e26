#pragma once

#include "core/session/session.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// Shows and edits which calls a query wants: their time, outcome, names and text.
class CallFilterBar : public QWidget {
    Q_OBJECT

public:
    explicit CallFilterBar(Session& session);

    const CallQuery& query() const { return query_; }
    void setQuery(const CallQuery& query);

    /// Asks for the range, or for a name to filter by.
    void askForRange();
    void askForName(Dimension dimension);

Q_SIGNALS:
    void changed();

private:
    void edit(const std::function<void(CallQuery&)>& change);
    void setRange(const std::string& from, const std::string& to);
    void offerNames(QComboBox* names, Dimension dimension);
    void addChip(const QString& caption, const std::function<void(CallQuery&)>& remove);
    QString rangeText() const;
    static QString dimensionTitle(Dimension dimension);

    Session& session_;
    CallQuery query_;
    QLineEdit* search_ = lineEdit(tr("Search calls"), tr("ID, user, model or limit"));
    QPushButton* range_ = button({});
    QComboBox* outcome_;
    QHBoxLayout* chips_ = row({});
};

} // namespace headgate::ui
