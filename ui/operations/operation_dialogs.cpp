#include "ui/operations/operation_dialogs.h"

#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

#include "ui/widgets/confirmation.h"
#include <QCheckBox>

namespace headgate::ui {
namespace {

class OperationText {
    Q_DECLARE_TR_FUNCTIONS(Operations)
};

QLineEdit* addReason(FormDialog* dialog) {
    return dialog->add(lineEdit(OperationText::tr("Why"), OperationText::tr("Kept with the change")));
}

Signature signatureIn(const QLineEdit* reason) {
    return {currentOperator(), typedIn(reason)};
}

std::optional<Duration> durationIn(const QLineEdit* field) {
    return typedIn(field).empty() ? std::nullopt : std::optional(typedDuration(field->text()));
}

QString spendText(Money money, std::int64_t calls) {
    return (calls == 1 ? OperationText::tr("%1 from %2 call") : OperationText::tr("%1 from %2 calls"))
        .arg(Format::money(money), QLocale().toString(static_cast<qint64>(calls)));
}

void askToBlock(QWidget* parent, Session& session, const Subject& subject) {
    auto* dialog =
        new FormDialog(parent, OperationText::tr("Block %1").arg(text(subject.text())),
                       OperationText::tr("Its new and waiting calls are refused at once, on every gateway."),
                       OperationText::tr("Block"));
    dialog->setDestructive();
    QLineEdit* length = dialog->add(
        lineEdit(OperationText::tr("For"), OperationText::tr("Such as 1h; empty until it is lifted")));
    QLineEdit* reason = addReason(dialog);
    QCheckBox* cuts = dialog->add(new QCheckBox(OperationText::tr("Cut its open streams too")));
    dialog->ask([=, &session] {
        const BlockOrder order{subject, durationIn(length), cuts->isChecked()};
        session.start(job::block(order, signatureIn(reason)), dialog,
                      dialog->success(OperationText::tr("Blocked %1").arg(text(subject.text()))),
                      dialog->failure());
    });
}

void showKey(QWidget* parent, const std::string& user, const std::string& secret) {
    auto* dialog = new FormDialog(parent, OperationText::tr("The key for %1").arg(text(user)),
                                  OperationText::tr("Only its hash is stored, so it cannot be shown again."),
                                  OperationText::tr("Copy and close"));
    dialog->setWayOut(OperationText::tr("Close"));
    QLineEdit* key = dialog->add(lineEdit(OperationText::tr("Key")));
    key->setText(text(secret));
    key->setReadOnly(true);
    key->selectAll();
    dialog->ask([dialog, key] {
        copyToClipboard(dialog, key->text());
        dialog->accept();
    });
}

} // namespace

bool isBlocked(const Status& status, const Subject& subject) {
    return status.rules && status.rules->blockOn(subject, status.at) != nullptr;
}

void askToToggleBlock(QWidget* parent, Session& session, const Subject& subject) {
    if (!isBlocked(*session.status(), subject)) {
        askToBlock(parent, session, subject);
        return;
    }
    auto* dialog = new FormDialog(parent, OperationText::tr("Unblock %1").arg(text(subject.text())),
                                  OperationText::tr("Its calls are admitted again, within its limits."),
                                  OperationText::tr("Unblock"));
    QLineEdit* reason = addReason(dialog);
    dialog->ask([=, &session] {
        session.start(job::unblock(subject, signatureIn(reason)), dialog,
                      dialog->success(OperationText::tr("Unblocked %1").arg(text(subject.text()))),
                      dialog->failure());
    });
}

void askToRefill(QWidget* parent, Session& session, const BucketReading& bucket) {
    auto* dialog = new FormDialog(
        parent,
        OperationText::tr("Refill %1: %2").arg(text(bucket.subject.text()), Format::limit(bucket.limit)),
        OperationText::tr("The %1 that is used stops counting against this limit. The ledger stays as it is.")
            .arg(Format::amount(bucket.used)),
        OperationText::tr("Refill"));
    QLineEdit* reason = addReason(dialog);
    dialog->ask([=, &session] {
        session.start(
            job::resetBucket(bucket.subject,
                             bucket.isAdaptive ? std::string(adaptiveBucketId) : bucket.limit.bucketId(),
                             signatureIn(reason)),
            dialog,
            dialog->success(OperationText::tr("Refilled the bucket of %1").arg(text(bucket.subject.text()))),
            dialog->failure());
    });
}

void askToGrant(QWidget* parent, Session& session, const BucketReading& bucket) {
    auto* dialog = new FormDialog(
        parent,
        OperationText::tr("Add to %1: %2").arg(text(bucket.subject.text()), Format::limit(bucket.limit)),
        OperationText::tr("It is for this period only; the limit stays as it is."),
        OperationText::tr("Grant"));
    QLineEdit* amount = dialog->add(lineEdit(
        OperationText::tr("Amount"), OperationText::tr("In %1").arg(text(unitWords[bucket.limit.unit()]))));
    QLineEdit* reason = addReason(dialog);
    dialog->ask([=, &session] {
        const Grant order{
            bucket.subject, typedAmount(bucket.limit.unit(), amount->text()), {}, bucket.limit.bucketId()};
        session.start(
            job::grant(order, signatureIn(reason)), dialog,
            dialog->success(OperationText::tr("Granted %1 to %2")
                                .arg(Format::exactAmount(order.amount), text(bucket.subject.text()))),
            dialog->failure());
    });
}

QString spendOfCalls(const std::vector<UnconfirmedCall>& calls) {
    Money sum;
    for (const UnconfirmedCall& call : calls) {
        sum += call.held;
    }
    return spendText(sum, std::ssize(calls));
}

void askToRelease(QWidget* parent, Session& session, const std::vector<UnconfirmedCall>& calls,
                  std::function<void(const QString&)> onReleased) {
    auto* dialog =
        new FormDialog(parent, OperationText::tr("Release %1").arg(spendOfCalls(calls)),
                       OperationText::tr("The money and the tokens leave the ledger and the budgets. Each "
                                         "call still counts as a request. This cannot be undone."),
                       OperationText::tr("Release"));
    dialog->setDestructive();
    QLineEdit* reason = addReason(dialog);
    std::vector<std::string> ids;
    std::ranges::transform(calls, std::back_inserter(ids), &UnconfirmedCall::id);
    dialog->ask([=, &session, onReleased = std::move(onReleased)] {
        session.start(
            job::releaseHolds(ids, signatureIn(reason)), dialog,
            [=](const Released& released) {
                dialog->accept();
                onReleased(OperationText::tr("Released %1.").arg(spendText(released.money, released.calls)));
            },
            dialog->failure());
    });
}

void askForKey(QWidget* parent, Session& session, const std::string& user, std::function<void()> onCreated) {
    auto* dialog =
        new FormDialog(parent, OperationText::tr("Create a key"),
                       OperationText::tr("Calls with it count against this user. A service key may name the "
                                         "end user of each call instead."),
                       OperationText::tr("Create"));
    QLineEdit* name = dialog->add(lineEdit(OperationText::tr("User")));
    QLineEdit* lifetime = dialog->add(
        lineEdit(OperationText::tr("Expires in"), OperationText::tr("Such as 30d; empty for never")));
    QCheckBox* isService = dialog->add(new QCheckBox(OperationText::tr("A service key")));
    name->setText(text(user));
    dialog->ask([=, &session, onCreated = std::move(onCreated)] {
        const std::string owner = typedIn(name);
        session.start(
            job::createKey({owner, isService->isChecked(), durationIn(lifetime)}), dialog,
            [=](const std::string& secret) {
                dialog->accept();
                showKey(parent, owner, secret);
                onCreated();
            },
            dialog->failure());
    });
}

void askToRevoke(QWidget* parent, Session& session, const ClientKey& key, std::function<void()> onRevoked) {
    auto* dialog = new FormDialog(
        parent, OperationText::tr("Revoke the key %1").arg(text(key.id)),
        OperationText::tr("The next call with it is refused, on every gateway. This cannot be undone."),
        OperationText::tr("Revoke"));
    dialog->setDestructive();
    dialog->ask([=, &session, onRevoked = std::move(onRevoked)] {
        session.start(
            job::revokeKey(key.id), dialog,
            [=] {
                dialog->success(OperationText::tr("Revoked the key %1").arg(text(key.id)))();
                onRevoked();
            },
            dialog->failure());
    });
}

} // namespace headgate::ui
