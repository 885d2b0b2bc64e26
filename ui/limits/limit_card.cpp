#include "ui/limits/limit_card.h"

#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

namespace headgate::ui {

LimitCard::LimitCard(const Limit& limit, const QStringList& models, const QString& zoneName)
    : limit_(limit), schedule_(new ScheduleEditor(limit.schedule)) {
    setProperty("role", "well");
    amount_->setText(editable(limit.amount));
    amount_->setFixedWidth(92);
    unit_->setCurrentIndex(static_cast<int>(limit.unit()));
    period_->setEditable(true);
    period_->setCurrentText(text(limit.per.text()));
    for (const Algorithm algorithm : {Algorithm::TokenBucket, Algorithm::SlidingWindow,
                                      Algorithm::FixedWindow, Algorithm::LeakyBucket, Algorithm::Calendar}) {
        algorithm_->addItem(Format::algorithm(algorithm));
    }
    algorithm_->setToolTip(Format::toolTip(tr("A calendar follows the time zone %1").arg(zoneName)));
    algorithm_->setCurrentIndex(
        static_cast<int>(limit.unit() == Unit::Concurrent ? Algorithm::SlidingWindow : limit.algorithm));
    model_->addItems(QStringList{tr("all models")} + models);
    model_->setCurrentIndex(static_cast<int>(models.indexOf(text(limit.model))) + 1);
    burst_->setText(limit.burst ? editable(*limit.burst) : QString());
    burst_->setFixedWidth(112);
    mode_->setCurrent(static_cast<int>(limit.mode));
    QPushButton* remove = destructive(button(tr("Remove"), "quiet"));
    QPushButton* addTimes = button(tr("+ Other times"), "quiet");
    addTimes->setToolTip(tr("Another amount for part of the week"));
    QPushButton* enforce = button(tr("Enforce now"), "link");
    enforce->setToolTip(tr("Apply this limit at once, in place of the enforced one of its kind"));
    auto* on = new Line("dim", tr("on"));

    QVBoxLayout* layout = column(this, 13, 8);
    for (QComboBox* box : {unit_, period_}) {
        box->setFixedWidth(120);
    }
    layout->addLayout(row({amount_, unit_, per_, period_, nullptr}));
    QHBoxLayout* manner = row({algorithm_, on, model_, nullptr, addTimes});
    for (QComboBox* box : {algorithm_, model_}) {
        box->setMaximumWidth(210);
        manner->setStretchFactor(box, 100);
    }
    layout->addLayout(manner);
    layout->addLayout(options());
    layout->addWidget(schedule_);
    layout->addWidget(problem_);
    layout->addWidget(trial_);
    layout->addLayout(row({usage_, nullptr, mode_, remove}, 6));
    trial_->setLayout(row({wouldRefuse_, nullptr, enforce}));
    trial_->hide();
    if (models.isEmpty()) {
        on->hide();
        model_->hide();
    }
    arrange();

    connect(period_, &QComboBox::currentTextChanged, this, &LimitCard::followPeriod);
    for (QLineEdit* edit : {amount_, burst_}) {
        connect(edit, &QLineEdit::textChanged, this, &LimitCard::read);
    }
    for (QComboBox* box : {unit_, algorithm_, model_}) {
        connect(box, &QComboBox::currentIndexChanged, this, &LimitCard::read);
    }
    connect(schedule_, &ScheduleEditor::edited, this, &LimitCard::read);
    connect(addTimes, &QPushButton::clicked, this, [this] { schedule_->addEntry(limit_.amount); });
    connect(mode_, &Segments::chosen, this, &LimitCard::read);
    connect(enforce, &QPushButton::clicked, this, &LimitCard::enforceRequested);
    connect(remove, &QPushButton::clicked, this, &LimitCard::removeRequested);
}

QLayout* LimitCard::options() {
    countsCached_->setChecked(limit_.countCached);
    holdsEstimate_->setChecked(limit_.hold == HoldBasis::Estimate);
    holdsEstimate_->setToolTip(
        tr("Calls hold their likely input, not the worst case, so the budget can be overshot a little"));
    paces_->setChecked(limit_.pace);
    paces_->setToolTip(
        tr("While spend runs ahead of an even pace, batch calls wait and tiers prefer their cheapest model"));
    for (QCheckBox* option : {countsCached_, holdsEstimate_, paces_}) {
        connect(option, &QCheckBox::toggled, this, &LimitCard::read);
    }
    return row({burstCaption_, burst_, countsCached_, holdsEstimate_, paces_, nullptr}, 14);
}

void LimitCard::focusAmount() {
    amount_->setFocus();
    amount_->selectAll();
}

// A limit that has its period's usual algorithm takes the new period's, as it would in a policy file.
void LimitCard::followPeriod() {
    try {
        Limit moved = limit_;
        moved.per = Period::parse(period_->currentText().trimmed().toStdString());
        if (limit_.algorithm == limit_.defaultAlgorithm() && unit() != Unit::Concurrent) {
            const QSignalBlocker quiet(algorithm_);
            algorithm_->setCurrentIndex(static_cast<int>(moved.defaultAlgorithm()));
        }
    } catch (const BadInput&) {
        // It is half typed, and read() says so.
    }
    read();
}

void LimitCard::arrange() {
    const bool hasPeriod = unit() != Unit::Concurrent;
    const bool hasBurst = hasPeriod && algorithm_->currentIndex() == static_cast<int>(Algorithm::TokenBucket);
    per_->setVisible(hasPeriod);
    period_->setVisible(hasPeriod);
    algorithm_->setVisible(hasPeriod);
    burstCaption_->setVisible(hasBurst);
    burst_->setVisible(hasBurst);
    countsCached_->setVisible(unit() == Unit::Tokens);
    holdsEstimate_->setVisible(unit() == Unit::Usd);
    paces_->setVisible(unit() == Unit::Usd &&
                       algorithm_->currentIndex() == static_cast<int>(Algorithm::Calendar));
}

void LimitCard::read() {
    arrange();
    try {
        const auto isOn = [](const QCheckBox* option) { return !option->isHidden() && option->isChecked(); };
        Limit typed{.schedule = schedule_->read(unit()),
                    .countCached = countsCached_->isHidden() || isOn(countsCached_),
                    .hold = isOn(holdsEstimate_) ? HoldBasis::Estimate : HoldBasis::WorstCase,
                    .pace = isOn(paces_)};
        typed.amount = typedAmount(unit(), amount_->text());
        typed.per =
            period_->isHidden() ? Period() : Period::parse(period_->currentText().trimmed().toStdString());
        typed.algorithm = algorithm_->isHidden() ? Algorithm::Concurrency
                                                 : static_cast<Algorithm>(algorithm_->currentIndex());
        const QString burst = burst_->isHidden() ? "" : burst_->text().trimmed();
        typed.burst = burst.isEmpty() ? std::nullopt : std::optional(typedAmount(unit(), burst));
        typed.model = model_->currentIndex() == 0 ? "" : model_->currentText().toStdString();
        typed.mode = static_cast<Mode>(mode_->current());
        typed.check();
        limit_ = std::move(typed);
        problem_->report({});
    } catch (const BadInput& error) {
        problem_->report(amount_->text().trimmed().isEmpty() ? tr("Give an amount; zero allows nothing.")
                                                             : error.what());
    }
    Q_EMIT edited();
}

void LimitCard::showWouldRefuse(std::optional<std::int64_t> calls) {
    trial_->setVisible(calls.has_value());
    wouldRefuse_->setText(tr("Calls that it would have refused: %1").arg(Format::count(calls.value_or(0))));
    setTone(wouldRefuse_, calls > 0 ? Tone::Near : Tone::Plain);
}

void LimitCard::markChanged(bool changed) {
    const Tone tone = changed ? Tone::Near : Tone::Plain;
    setTone(this, problem().isEmpty() ? tone : Tone::Over);
}

} // namespace headgate::ui
