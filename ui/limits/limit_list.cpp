#include "ui/limits/limit_list.h"

#include "ui/widgets/format.h"

#include <algorithm>

namespace headgate::ui {

LimitList::LimitList(PolicyDraft& draft, Owner owner)
    : draft_(draft), owner_(std::move(owner)), layout_(column(this, 0, 10)) {
    QPushButton* add = button(tr("+ Add limit"));
    layout_->addLayout(row({add, nullptr}));
    for (const Limit& limit : limitsOf(draft.policy(), owner_)) {
        addCard(limit);
    }
    markCards();
    connect(add, &QPushButton::clicked, this, &LimitList::addNew);
}

LimitCard* LimitList::addCard(const Limit& limit) {
    const Policy& policy = draft_.policy();
    auto* card = new LimitCard(
        limit,
        owner_.subject.kind == Subject::Kind::Model ? QStringList() : stringList(policy.models.names()),
        text(policy.timezone));
    layout_->insertWidget(static_cast<int>(cards_.size()), card);
    cards_.append(card);
    connect(card, &LimitCard::edited, this, &LimitList::store);
    connect(card, &LimitCard::removeRequested, this, [this, card] {
        cards_.removeOne(card);
        card->hide();
        card->deleteLater();
        store();
    });
    connect(card, &LimitCard::enforceRequested, this, [this, card] {
        draft_.enforceNow(owner_, card->limit(), std::bind_front(&PolicyDraft::failed, &draft_));
    });
    return card;
}

void LimitList::addNew() {
    const std::array<Limit, 4> suggestions{{{.amount = {Unit::Requests, 60}},
                                            Limit::dailyBudget(Money::fromDollars(10)),
                                            {.amount = {Unit::Tokens, 100'000}},
                                            {.amount = {Unit::Requests, 1000}, .per = {1h}}}};
    const Limits& present = limitsOf(draft_.policy(), owner_);
    const auto* unused = std::ranges::find_if(
        suggestions, [&](const Limit& limit) { return findTwin(present, limit) == nullptr; });
    addCard(unused == suggestions.end() ? suggestions.back() : *unused)->focusAmount();
    store();
}

void LimitList::store() {
    Limits limits;
    QString problem;
    for (const LimitCard* card : cards_) {
        limits.push_back(card->limit());
        problem = problem.isEmpty() ? card->problem() : problem;
    }
    draft_.setProblem(this, problem);
    draft_.edit([&](Policy& policy) {
        setLimits(policy, owner_, limits);
        dropIfBlank(policy, draft_.base(), owner_.subject);
    });
    markCards();
}

void LimitList::markCards() {
    const Limits& applied = limitsOf(draft_.base(), owner_);
    for (LimitCard* card : cards_) {
        card->markChanged(!std::ranges::contains(applied, card->limit()));
    }
}

std::optional<std::int64_t> LimitList::wouldRefuse(const BucketList& buckets, const Limit& limit) const {
    if (limit.mode != Mode::Watch || !std::ranges::contains(limitsOf(draft_.base(), owner_), limit)) {
        return std::nullopt;
    }
    std::int64_t calls = 0;
    const std::string id = limit.bucketId();
    for (const BucketStatus& bucket : buckets.own) {
        if (bucket.reading.wouldRefuse > 0 && bucket.reading.owner == owner_ &&
            bucket.reading.limit.bucketId() == id) {
            calls += bucket.reading.wouldRefuse;
        }
    }
    return calls;
}

void LimitList::present(const BucketList& buckets) {
    for (LimitCard* card : cards_) {
        card->showWouldRefuse(wouldRefuse(buckets, card->limit()));
        // The emptiest come first, so for a plan this finds its busiest user.
        const auto bucket =
            std::ranges::find_if(buckets.own, [&, id = card->limit().bucketId()](const BucketStatus& each) {
                return each.reading.owner == owner_ && each.reading.limit.bucketId() == id;
            });
        if (bucket == buckets.own.end()) {
            const bool applied = findTwin(limitsOf(draft_.base(), owner_), card->limit()) != nullptr;
            card->showUsage(applied ? tr("Not in use now") : tr("Not applied yet"));
            continue;
        }
        const BucketReading& reading = bucket->reading;
        const QString figures =
            tr("%1 of %2")
                .arg(Format::amount(reading.limit.unit() == Unit::Concurrent ? reading.held : reading.used),
                     Format::amount(reading.capacity));
        card->showUsage((owner_.perUser ? tr("Busiest user now: %1") : tr("Used now: %1")).arg(figures) +
                        (bucket->isRefusing ? tr(" · refusing") : QString()));
    }
}

} // namespace headgate::ui
