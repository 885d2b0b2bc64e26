#include "ui/limits/subject_list.h"

#include "ui/widgets/format.h"

#include <QListWidget>
#include <QScrollBar>

namespace headgate::ui {
namespace {

constexpr int mostPerGroup = 200;

template <typename Value>
bool differsIn(Named<Value> Policy::* named, const PolicyDraft& draft, const std::string& name) {
    const Value* edited = (draft.policy().*named).find(name);
    const Value* applied = (draft.base().*named).find(name);
    return edited == nullptr || applied == nullptr ? edited != applied : *edited != *applied;
}

bool isChanged(const PolicyDraft& draft, const Subject& subject) {
    const auto general = [](const Policy& policy) {
        return std::tie(policy.limits, policy.timezone, policy.defaultPlan, policy.queue,
                        policy.queueForHolds, policy.alerts);
    };
    switch (subject.kind) {
    case Subject::Kind::Model:
        return differsIn(&Policy::models, draft, subject.name);
    case Subject::Kind::Plan:
        return differsIn(&Policy::plans, draft, subject.name);
    case Subject::Kind::Team:
        return differsIn(&Policy::teams, draft, subject.name);
    case Subject::Kind::User:
        return differsIn(&Policy::users, draft, subject.name);
    case Subject::Kind::Key:
    case Subject::Kind::Everyone:
        break;
    }
    return general(draft.policy()) != general(draft.base());
}

} // namespace

SubjectList::SubjectList(PolicyDraft& draft) : draft_(draft), list_(new QListWidget) {
    setProperty("role", "card");
    setFixedWidth(208);
    list_->setAccessibleName(tr("Whose limits"));
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    QVBoxLayout* layout = column(this, 10, 8);
    layout->addWidget(search_);
    layout->addWidget(list_, 1);

    connect(search_, &QLineEdit::textChanged, this, &SubjectList::rebuild);
    connect(&draft, &PolicyDraft::changed, this, &SubjectList::rebuild, Qt::QueuedConnection);
    connect(list_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item != nullptr) {
            current_ = Subject::fromKey(item->data(Qt::UserRole).toString().toStdString());
            Q_EMIT currentChanged();
        }
    });
}

void SubjectList::select(const Subject& subject) {
    current_ = subject;
    search_->clear();
    rebuild();
    list_->scrollToItem(list_->currentItem());
    Q_EMIT currentChanged();
}

void SubjectList::addItem(const Subject& subject, const QString& caption) {
    const bool changed = isChanged(draft_, subject);
    auto* item = new QListWidgetItem(changed ? caption + "  ●" : caption, list_);
    item->setData(Qt::UserRole, text(subject.key()));
    item->setToolTip(
        Format::toolTip(changed ? tr("%1 has edits that are not applied").arg(caption) : caption));
    if (changed) {
        item->setForeground(theme().near);
    }
    if (subject == current_) {
        list_->setCurrentItem(item);
    }
}

void SubjectList::addGroup(const QString& heading, Subject::Kind kind,
                           const std::vector<std::string_view>& names) {
    const QString search = search_->text().trimmed();
    QStringList shown;
    for (const std::string_view name : names) {
        if (shown.size() < mostPerGroup && text(name).contains(search, Qt::CaseInsensitive)) {
            shown.append(text(name));
        }
    }
    const QString wanted = search.isEmpty() && current_.kind == kind ? text(current_.name) : search;
    if (kind == Subject::Kind::User && !wanted.isEmpty() && !shown.contains(wanted)) {
        shown.append(wanted);
    }
    if (shown.isEmpty()) {
        return;
    }
    auto* title = new QListWidgetItem(heading, list_);
    QFont small = font();
    small.setPixelSize(11);
    small.setWeight(QFont::DemiBold);
    title->setFont(small);
    title->setFlags(Qt::NoItemFlags);
    title->setTextAlignment(Qt::AlignBottom);
    title->setSizeHint({0, 38});
    for (const QString& name : shown) {
        const Subject subject{kind, name.toStdString()};
        const bool isCustomer =
            !current_.service.empty() && kind == current_.kind && subject.name == current_.name;
        if (!isCustomer || (lists(draft_.policy(), subject) && !lists(draft_.policy(), current_))) {
            addItem(subject, name);
        }
        if (isCustomer) {
            addItem(current_, Format::subject(current_));
        }
    }
}

void SubjectList::rebuild() {
    const QSignalBlocker quiet(list_);
    const int scrolled = list_->verticalScrollBar()->value();
    const Policy& policy = draft_.policy();
    list_->clear();
    addItem({}, tr("Everyone"));
    addGroup(tr("PLANS"), Subject::Kind::Plan, policy.plans.names());
    addGroup(tr("MODELS"), Subject::Kind::Model, policy.models.names());
    addGroup(tr("TEAMS"), Subject::Kind::Team, policy.teams.names());
    addGroup(tr("USERS"), Subject::Kind::User, policy.users.names());
    list_->doItemsLayout();
    list_->verticalScrollBar()->setValue(scrolled);
}

} // namespace headgate::ui
