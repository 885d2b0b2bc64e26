#pragma once

#include "core/session/session.h"

class QWidget;

namespace headgate::ui {

/// Asks for a file, and saves a period's ledger there with a row for each team, user and model. `onDone` gets
/// the reason if that fails, and else nothing.
void exportSpend(QWidget* parent, Session& session, UserQuery::Period period,
                 const Session::OnFailure& onDone);

} // namespace headgate::ui
