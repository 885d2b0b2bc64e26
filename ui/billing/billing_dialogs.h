#pragma once

#include <QDate>
#include <QString>

class QWidget;

namespace headgate {
class Session;
}

namespace headgate::ui {

class Page;
class PolicyDraft;

/// Without a file, the dialog asks for one. A corrected price goes into the draft, and `parent` leads to its
/// review.
void showReconciliation(Session& session, PolicyDraft& draft, Page* parent, const QString& file = {});

/// Without days, it starts on last month.
void showStatement(Session& session, QWidget* parent, QDate from = {}, QDate to = {});

} // namespace headgate::ui
