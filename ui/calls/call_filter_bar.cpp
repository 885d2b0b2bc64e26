#include "ui/calls/call_filter_bar.h"

#include "core/ledger/typed_time.h"
#include "core/session/jobs.h"
#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"

#include <QMenu>

#include <set>

namespace headgate::ui {

CallFilterBar::CallFilterBar(Session& session)
    : session_(session),
      outcome_(comboBox(tr("Outcome"), {tr("Any outcome"), tr("Answered"), tr("Estimated"), tr("Unconfirmed"),
                                        tr("Failed"), tr("Refused"), tr("Released")})) {
    auto* ranges = new QMenu(this);
    ranges->addAction(tr("Any time"), this, [this] { edit([](CallQuery& query) { query.ended.reset(); }); });
    ranges->addAction(tr("The last hour"), this, [this] { setRange("1h", ""); });
    ranges->addAction(tr("Today"), this, [this] { setRange("today", ""); });
    ranges->addAction(tr("Yesterday"), this, [this] { setRange("yesterday", "yesterday"); });
    ranges->addAction(tr("The last 7 days"), this, [this] { setRange("7d", ""); });
    ranges->addAction(tr("Another time…"), this, &CallFilterBar::askForRange);
    range_->setMenu(ranges);

    auto* dimensions = new QMenu(this);
    using enum Dimension;
    for (const Dimension dimension : {User, Service, Team, Plan, Key, Tag, Model, Relay}) {
        dimensions->addAction(tr("By %1…").arg(dimensionTitle(dimension).toLower()), this,
                              [this, dimension] { askForName(dimension); });
    }
    QPushButton* filter = button(tr("Filter"));
    filter->setMenu(dimensions);

    search_->setFixedWidth(220);
    search_->setClearButtonEnabled(true);
    outcome_->setFixedWidth(140);
    auto* chipHolder = new QWidget; // Many chips must not widen the window.
    chipHolder->setLayout(chips_);
    chipHolder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QHBoxLayout* layout = row({search_, range_, outcome_, filter}, 10);
    layout->addWidget(chipHolder, 1);
    setLayout(layout);
    setFocusProxy(search_);

    connect(search_, &QLineEdit::textEdited, this, [this](const QString& typed) {
        edit([&](CallQuery& query) { query.text = typed.trimmed().toStdString(); });
    });
    connect(outcome_, &QComboBox::activated, this, [this](int index) {
        edit([index](CallQuery& query) {
            query.outcome = index == 0 ? std::nullopt : std::optional(static_cast<Outcome>(index - 1));
        });
    });
}

QString CallFilterBar::dimensionTitle(Dimension dimension) {
    const QStringList titles{tr("User"), tr("Model"), tr("Team"),  tr("Plan"),   tr("Day"),
                             tr("Key"),  tr("Tag"),   tr("Relay"), tr("Service")};
    return titles.at(static_cast<int>(dimension));
}

void CallFilterBar::edit(const std::function<void(CallQuery&)>& change) {
    CallQuery query = query_;
    change(query);
    setQuery(query);
}

void CallFilterBar::setQuery(const CallQuery& query) {
    query_ = query;
    if (typedIn(search_) != query.text) {
        search_->setText(text(query.text));
    }
    outcome_->setCurrentIndex(query.outcome ? static_cast<int>(*query.outcome) + 1 : 0);
    setCaption(range_, rangeText());
    clear(chips_);
    if (query.subject != Subject()) {
        addChip(Format::subject(query.subject), [](CallQuery& each) { each.subject = {}; });
    }
    for (const auto& [dimension, name] : query.filters) {
        const QString title = dimensionTitle(dimension);
        addChip(name.empty() ? tr("No %1").arg(title.toLower()) : tr("%1 %2").arg(title, text(name)),
                [dimension](CallQuery& each) { each.filters.erase(dimension); });
    }
    chips_->addStretch(1);
    Q_EMIT changed();
}

void CallFilterBar::addChip(const QString& caption, const std::function<void(CallQuery&)>& remove) {
    QPushButton* chip =
        withIcon(button(fontMetrics().elidedText(caption, Qt::ElideMiddle, 220)), Icon::Close);
    chip->setAccessibleName(tr("Remove the filter: %1").arg(caption));
    chip->setToolTip(Format::toolTip(chip->accessibleName()));
    chip->setCheckable(true);
    chip->setChecked(true);
    chips_->addWidget(chip);
    // Queued, because the edit deletes the chip.
    connect(chip, &QPushButton::clicked, this, [this, remove] { edit(remove); }, Qt::QueuedConnection);
}

QString CallFilterBar::rangeText() const {
    const Status& status = *session_.status();
    if (!query_.ended || !status.rules) {
        return tr("Any time");
    }
    const Calendar& calendar = status.rules->calendar;
    const auto isMidnight = [&](Instant time) { return calendar.startOf(calendar.dateAt(time)) == time; };
    const auto dayOf = [&](Instant time) {
        return QLocale().toString(calendar.dateAt(time), tr("ddd d MMM"));
    };
    const auto [from, to] = *query_.ended;
    const QString start = isMidnight(from) ? dayOf(from) : Format::moment(from, status);
    if (to == Instant::max()) {
        return from == Instant() ? tr("Any time") : tr("Since %1").arg(start);
    }
    const QString end = isMidnight(to + 1us) || isMidnight(to) ? dayOf(to - 1us) : Format::moment(to, status);
    if (from == Instant()) {
        return tr("Until %1").arg(end);
    }
    return start == end ? start : tr("%1 to %2").arg(start, end);
}

void CallFilterBar::setRange(const std::string& from, const std::string& to) {
    const Status& status = *session_.status();
    if (status.rules) {
        edit([&](CallQuery& query) {
            query.ended = parseTimeRange(from, to, status.rules->calendar, status.at);
        });
    }
}

void CallFilterBar::askForRange() {
    const Status& status = *session_.status();
    if (!status.rules) {
        return;
    }
    auto* dialog = new FormDialog(this, tr("Calls that ended"),
                                  tr("Write 2027-01-05, 2027-01-05 14:30, tuesday, or 2h for two hours ago. "
                                     "Times are in %1, and the last day is included.")
                                      .arg(text(status.rules->policy->timezone)),
                                  tr("Show"));
    QLineEdit* from = dialog->add(lineEdit(tr("From"), tr("The journal's start")));
    QLineEdit* to = dialog->add(lineEdit(tr("To"), tr("Now")));
    if (query_.ended) {
        for (const auto& [field, time] : {std::pair(from, query_.ended->first), {to, query_.ended->second}}) {
            if (time != Instant() && time != Instant::max()) {
                field->setText(wallClock(time, status).toString("yyyy-MM-dd HH:mm:ss"));
            }
        }
    }
    dialog->ask([=, this] {
        setRange(typedIn(from), typedIn(to));
        dialog->accept();
    });
}

// The names of the listed calls, and those that the policy or the list of keys has.
void CallFilterBar::offerNames(QComboBox* names, Dimension dimension) {
    if (dimension == Dimension::Key) {
        session_.start(
            job::listKeys(), names,
            [names](const std::vector<ClientKey>& keys) {
                const QString typed = names->currentText();
                for (const ClientKey& key : keys) {
                    const QString caption = text(key.label.empty() ? key.user : key.label + ", " + key.user);
                    names->addItem(tr("%1 (%2)").arg(text(key.id), caption), text(key.identity));
                }
                names->setEditText(typed);
            },
            [names](const QString& reason) { names->lineEdit()->setPlaceholderText(reason); });
        return;
    }
    std::set<std::string_view> known;
    const auto listed = session_.result<CallsResult>();
    for (const CallPtr& call : listed ? std::span(listed->list.calls) : std::span<const CallPtr>()) {
        known.insert(nameIn(*call, dimension));
    }
    const Policy& policy = *session_.status()->rules->policy;
    if (dimension == Dimension::Team || dimension == Dimension::Plan) {
        known.insert_range(dimension == Dimension::Team ? policy.teams.names() : policy.plans.names());
    }
    for (const auto& [name, model] : policy.models) {
        if (dimension == Dimension::Model || dimension == Dimension::Relay) {
            known.insert(dimension == Dimension::Model ? name : model.relay);
        }
    }
    known.erase("");
    names->addItems(stringList(known));
    names->setEditText({});
}

void CallFilterBar::askForName(Dimension dimension) {
    if (!session_.status()->rules) {
        return;
    }
    const QString title = dimensionTitle(dimension);
    auto* dialog = new FormDialog(
        this, tr("Filter by %1").arg(title.toLower()),
        tr("Choose or type a whole name. Leave it empty for the calls that have no %1.").arg(title.toLower()),
        tr("Show"));
    QComboBox* names = dialog->add(comboBox(title));
    names->setEditable(true);
    names->setInsertPolicy(QComboBox::NoInsert);
    offerNames(names, dimension);
    dialog->ask([=, this] {
        QString name = names->currentText().trimmed();
        if (dimension == Dimension::Key && !name.isEmpty()) { // A rotated key's calls have its first ID.
            const int known = names->findText(name.section(' ', 0, 0) + " (", Qt::MatchStartsWith);
            name = known < 0 ? name : names->itemData(known).toString();
        }
        edit([&](CallQuery& query) { query.filters[dimension] = name.toStdString(); });
        dialog->accept();
    });
}

} // namespace headgate::ui
