#include "ui/shell/command_palette.h"

#include "ui/widgets/format.h"

#include <QAction>
#include <QKeyEvent>
#include <QListWidget>

#include <set>

namespace headgate::ui {
namespace {

constexpr std::size_t mostMatches = 40;

} // namespace

CommandPalette::CommandPalette(QWidget* parent, QList<QAction*> commands, StatusPtr status)
    : QDialog(parent), commands_(std::move(commands)), status_(std::move(status)), matches_(new QListWidget) {
    setWindowTitle(tr("Find"));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(520, 400);
    matches_->setAccessibleName(tr("Matches"));
    matches_->setFocusPolicy(Qt::NoFocus);
    matches_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QVBoxLayout* layout = column(this, 14, 10);
    layout->addWidget(query_);
    layout->addWidget(matches_);
    search();
    connect(query_, &QLineEdit::textChanged, this, &CommandPalette::search);
    connect(query_, &QLineEdit::returnPressed, this, &CommandPalette::choose);
    connect(matches_, &QListWidget::itemClicked, this, &CommandPalette::choose);
}

void CommandPalette::offer(const QString& caption, std::function<void()> action) {
    if (actions_.size() < mostMatches) {
        matches_->addItem(caption);
        actions_.push_back(std::move(action));
    }
}

void CommandPalette::search() {
    const QString typed = query_->text().trimmed();
    matches_->clear();
    actions_.clear();
    for (QAction* command : commands_) {
        const QString caption = command->text().replace("&&", "&");
        if (!caption.isEmpty() && command->isEnabled() && caption.contains(typed, Qt::CaseInsensitive)) {
            offer(caption, [command] { command->trigger(); });
        }
    }
    std::set<Subject> offered;
    const auto offerSubject = [&](const Subject& subject) {
        const QString name = text(subject.shownName());
        if (offered.size() < mostMatches && name.contains(typed, Qt::CaseInsensitive) &&
            offered.insert(subject).second) {
            offer((subject.kind == Subject::Kind::Model ? tr("Model %1") : tr("User %1")).arg(name),
                  [this, subject] { Q_EMIT subjectChosen(subject); });
        }
    };
    if (status_->rules && !typed.isEmpty()) {
        for (const std::string_view name : status_->rules->policy->models.names()) {
            offerSubject({Subject::Kind::Model, std::string(name)});
        }
        for (const Subject& user : status_->activeUsers) {
            offerSubject(user);
        }
        for (const auto& entry : status_->rules->policy->users) {
            offerSubject({Subject::Kind::User, entry.first});
        }
        if (const Subject user{Subject::Kind::User, typed.toStdString()}; !offered.contains(user)) {
            offer(tr("Search the users for “%1”").arg(typed), [this, user] { Q_EMIT subjectChosen(user); });
        }
    }
    matches_->setCurrentRow(0);
}

void CommandPalette::choose() {
    if (matches_->currentRow() >= 0) {
        accept();
        actions_.at(static_cast<std::size_t>(matches_->currentRow()))();
    }
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
        const int next = matches_->currentRow() + (event->key() == Qt::Key_Up ? -1 : 1);
        matches_->setCurrentRow(std::clamp(next, 0, std::max(matches_->count() - 1, 0)));
    } else {
        QDialog::keyPressEvent(event);
    }
}

} // namespace headgate::ui
