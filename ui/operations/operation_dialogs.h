#pragma once

#include "core/session/jobs.h"
#include "core/session/session.h"

class QWidget;

// The dialogs for what an operator does at once, without a draft. Each says what will happen before it does.
namespace headgate::ui {

/// Blocks the subject or, if it is blocked, lifts that.
void askToToggleBlock(QWidget* parent, Session& session, const Subject& subject);
bool isBlocked(const Status& status, const Subject& subject);

void askToRefill(QWidget* parent, Session& session, const BucketReading& bucket);
void askToGrant(QWidget* parent, Session& session, const BucketReading& bucket);

/// "$0.42 from 7 calls".
QString spendOfCalls(const std::vector<UnconfirmedCall>& calls);

/// `onReleased` gets a sentence about what was released, which is less if some were settled meanwhile.
void askToRelease(QWidget* parent, Session& session, const std::vector<UnconfirmedCall>& calls,
                  std::function<void(const QString& outcome)> onReleased);

/// `user` may be empty.
void askForKey(QWidget* parent, Session& session, const std::string& user, std::function<void()> onCreated);
void askToRevoke(QWidget* parent, Session& session, const ClientKey& key, std::function<void()> onRevoked);

} // namespace headgate::ui
