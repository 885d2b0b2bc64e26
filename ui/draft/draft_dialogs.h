#pragma once

#include "ui/draft/policy_draft.h"

class QWidget;

// The dialogs that add something to the draft, or rename it.
namespace headgate::ui {

void askForGroup(QWidget* parent, PolicyDraft& draft, Subject::Kind kind,
                 std::function<void(Subject)> onAdded);
void askForModel(QWidget* parent, PolicyDraft& draft, const std::string& name,
                 std::function<void(Subject)> onAdded);
void askForVariant(QWidget* parent, PolicyDraft& draft, const std::string& model);

void askToRename(QWidget* parent, PolicyDraft& draft, const Subject& subject,
                 std::function<void(Subject)> onRenamed);

/// Offers the ways on from an edit that was refused: to make renames of it, or to apply it as it is.
void askAboutRefill(QWidget* parent, PolicyDraft& draft, const BudgetRefill& refill, const QString& reason);

/// Asks nothing. Throws BadInput.
Subject addFromCatalogue(PolicyDraft& draft, const std::string& name);

} // namespace headgate::ui
