#include "core/limiter/sum.h"

#include "core/limiter/steps.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

bool isWithinHold(const Ending& ending) {
    return ending.input + ending.output <= ending.tokens && ending.usd <= ending.mostUsd;
}

// A bucket charges calls that were admitted together as one. What a call used beyond its hold can be a debt
// on a later window, so such a call stays apart.
void addEnding(std::vector<Ending>& endings, const Ending& ending) {
    Ending* const last = endings.empty() ? nullptr : &endings.back();
    if (last != nullptr && last->admittedAt == ending.admittedAt && isWithinHold(*last) &&
        isWithinHold(ending)) {
        last->tokens += ending.tokens;
        last->mostUsd += ending.mostUsd;
        last->input += ending.input;
        last->output += ending.output;
        last->cached += ending.cached;
        last->usd += ending.usd;
        return;
    }
    endings.push_back(ending);
}

void keepTighter(std::optional<Headroom>& tightest, const std::optional<Headroom>& other) {
    if (other && (!tightest || other->remaining < tightest->remaining)) {
        tightest = other;
    }
}

} // namespace

SumBuilder::SumBuilder(LimitLists& lists, std::int64_t stamp, IsContended isContended)
    : lists_(lists), isContended_(std::move(isContended)), stamp_(stamp) {
    rows_.reserve(8);
}

std::size_t SumBuilder::rowFor(const std::string& record) {
    const auto [entry, isNew] = rowNumbers_.try_emplace(record, rows_.size());
    if (isNew) {
        records_ << record;
        rows_.emplace_back().sum.isModel = record.starts_with("m:");
    }
    return entry->second;
}

bool SumBuilder::isPlain(const Admit& admit) const {
    const AdmitRequest& request = admit.request();
    if (request.offers.empty() || request.receipt || request.firstTried || !admit.openings.empty() ||
        request.rules->stamp != stamp_ ||
        request.keyExpiresAt.value_or(Instant::max()) < lists_.minuteEnds() ||
        (admit.ticket() != nullptr && admit.ticket()->rank()) ||
        request.rules->policy->models.find(request.offers.front().model)->adaptive.max != 1) {
        return false;
    }
    const bool heedsPace = request.priority == Priority::Batch || request.offers.size() > 1;
    const auto hasPlainLimits = [heedsPace](const Admit::Party& party) {
        return std::ranges::none_of(party.limits, [heedsPace](const Scope::Entry& entry) {
            return entry.limit->algorithm == Algorithm::LeakyBucket || (heedsPace && entry.limit->pace);
        });
    };
    return std::ranges::all_of(admit.callers(), hasPlainLimits) && hasPlainLimits(admit.modelOf(0));
}

// A row has one list of limits, while a user's calls may come under several plans.
bool SumBuilder::hasRoomInRows(const Admission& admission) const {
    return std::ranges::all_of(
        std::views::zip(admission.hold.records, admission.parts), [this](const auto& each) {
            const auto& [record, part] = each;
            if (isContended_(record)) {
                return false;
            }
            const auto found = part.party->subject.kind >= Subject::Kind::User ? rowNumbers_.find(record)
                                                                               : rowNumbers_.end();
            const Admit::Party* first =
                found == rowNumbers_.end() ? nullptr : rows_[found->second].first.party;
            return first == nullptr || first->limits == part.party->limits;
        });
}

bool SumBuilder::add(const Admit& admit) {
    if (!isPlain(admit)) {
        return false;
    }
    Admission admission{&admit, admit.holdFor(0, {}, lists_.day())};
    const HoldRecord& hold = admission.hold;
    const std::string& model = admit.request().offers.front().model;
    admission.parts.reserve(hold.records.size());
    for (const Admit::Party& party : admit.callers()) {
        admission.parts.push_back({&party});
    }
    admission.parts.push_back({&admit.modelOf(0)});
    for (const Admit::Party& party : admit.callers()) {
        if (admission.parts.size() < hold.records.size() && admit.keepsRecordFor(party, model)) {
            admission.parts.push_back({&party, model});
        }
    }
    if (!hasRoomInRows(admission)) {
        return false;
    }
    for (const auto& [record, part] : std::views::zip(hold.records, admission.parts)) {
        Row& row = rows_[part.row = rowFor(record)];
        if (row.sum.begun++ == 0) {
            row.first = part;
            row.sum.list = lists_.addForRecord(*part.party, part.model);
        }
        row.sum.heldTokens += hold.tokens;
        row.sum.heldUsd += hold.mostUsd;
        row.sum.heldEstimate += hold.estimate;
    }
    addWishes(admission);
    std::string packed = pack(hold);
    packed.pop_back(); // The time of zero, in whose place Redis puts its own.
    begun_ << admit.request().id << packed;
    admissions_.push_back(std::move(admission));
    return true;
}

void SumBuilder::addWishes(const Admission& admission) {
    const Admit& admit = *admission.admit;
    const AdmitRequest& request = admit.request();
    const bool wantsBudgets = request.offers.front().wantsBudgets;
    const std::string service = admit.serviceKey();
    for (const Part& part : admission.parts) {
        std::optional<RowWishes>& wishes = rows_[part.row].wishes;
        const bool isUser = &part == &admission.parts.front();
        const bool isService = part.model.empty() && part.party->key == service;
        const bool hasLimits = rows_[part.row].sum.list > 0;
        if (!wishes && !isService && !(isUser && request.caller.givenPlan) &&
            !(hasLimits && (wantsBudgets || request.budgetGuess))) {
            continue;
        }
        RowWishes& wish = wishes ? *wishes : wishes.emplace();
        wish.wantsBudgets = wish.wantsBudgets || wantsBudgets;
        if (isUser || isService) {
            wish.givenPlan = isService ? std::string(emptyGivenPlan) : admit.givenPlan();
        }
        if (const auto& guess = request.budgetGuess) {
            wish.budgetUsedAtMost = std::min(wish.budgetUsedAtMost, guess->range.atMost);
            if (part.model.empty() && part.party->subject == guess->mostUsed) {
                wish.budgetUsedOver = std::max(wish.budgetUsedOver, guess->range.over);
            }
        }
    }
}

bool SumBuilder::add(const SettleStep& settlement) {
    const BillRecord& bill = settlement.bill;
    const RelaySigns& signs = settlement.signs;
    if (!settlement.story || !settlement.admission || settlement.wasUnchecked || signs.pushedBackWith ||
        signs.quotaIsSpent || bill.outcome == Outcome::Unconfirmed) {
        return false;
    }
    const HoldRecord& hold = settlement.admission->hold;
    if (hold.stamp != stamp_ || hold.day != lists_.day() || !hold.objections.empty() ||
        std::ranges::any_of(hold.records, std::cref(isContended_))) {
        return false;
    }
    const Ending ending{hold.admittedAt, hold.tokens, hold.mostUsd, bill.input,
                        bill.output,     bill.cached, bill.usd};
    for (const std::string& record : hold.records) {
        Row& row = rows_[rowFor(record)];
        SumRow& sum = row.sum;
        ++sum.ended;
        sum.heldTokens -= hold.tokens;
        sum.heldUsd = sum.heldUsd - hold.mostUsd;
        sum.heldEstimate = sum.heldEstimate - hold.estimate;
        sum.tokens += bill.input + bill.output;
        sum.cached += bill.cached;
        sum.usd += bill.usd;
        addEnding(row.endings, ending);
        if (sum.isModel && signs.firstToken && bill.outcome <= Outcome::Estimated) {
            flat::put(sum.firstTokens, static_cast<double>(signs.firstToken->count()));
        }
    }
    ended_ << settlement.id;
    stored_.append_range(settlement.stored);
    journal_ << step::journalRecordOf(settlement.id, hold, bill, *settlement.story);
    ++callsEnded_;
    return true;
}

std::vector<std::string> SumBuilder::finish(Run& run) {
    Packer rows;
    Packer endings;
    for (Row& row : rows_) {
        row.sum.endingsAt = static_cast<std::int64_t>(endings.size());
        row.sum.endings = std::ssize(row.endings);
        for (const Ending& ending : row.endings) {
            endings << ending;
        }
        if (row.wishes) {
            row.sum.wishes = pack(*row.wishes);
        }
        rows << row.sum;
    }
    run.sumStamp = stamp_;
    run.summedCalls = callsEnded_;
    run.stored = std::move(stored_);
    std::vector<std::string> parts;
    for (Packer* part : {&records_, &rows, &endings, &begun_, &ended_, &journal_}) { // As in SumPart.
        parts.push_back(part->take());
    }
    return parts;
}

void SumBuilder::Row::takeRooms(std::string_view& rooms) {
    bool limitsRequests = false;
    bool limitsTokens = false;
    for (const Scope::Entry& entry : first.party->limits) {
        if (entry.limit->mode == Mode::Enforce && first.party->countsFor(entry, first.model)) {
            const Unit unit = entry.limit->unit();
            limitsRequests = limitsRequests || unit == Unit::Requests;
            limitsTokens = limitsTokens || unit == Unit::Tokens;
            if (unit == Unit::Usd && wishes && wishes->wantsBudgets) {
                budgets.push_back(takeFlat<RowBudget>(rooms));
            }
        }
    }
    if (limitsRequests) {
        requests = takeFlat<Headroom>(rooms);
    }
    if (limitsTokens) {
        tokens = takeFlat<Headroom>(rooms);
    }
}

// By now the row's held sums are those of this call and of the later ones.
void SumBuilder::report(const Admission& admission, const Part& part, VerdictRow& verdict) const {
    const Row& row = rows_[part.row];
    keepTighter(verdict.requests, row.requests);
    keepTighter(verdict.tokens, row.tokens);

    const bool isFree = admission.hold.mostUsd == Money();
    std::size_t budgetsReported = 0;
    for (const auto& [index, entry] : std::views::enumerate(part.party->limits)) {
        const Limit& limit = *entry.limit;
        if (!part.party->countsFor(entry, part.model) || (isFree && limit.unit() == Unit::Usd)) {
            continue;
        }
        ++verdict.limitsChecked;
        if (limit.unit() == Unit::Usd && limit.mode == Mode::Enforce &&
            admission.admit->request().offers.front().wantsBudgets) {
            const RowBudget& budget = row.budgets.at(budgetsReported++);
            const Money since = limit.hold == HoldBasis::Estimate ? row.sum.heldEstimate : row.sum.heldUsd;
            verdict.budgets.emplace_back(part.party->key, index + 1, 1, budget.unspent, budget.held - since,
                                         budget.calls - row.sum.begun);
        }
    }
}

// Redis tells how a record stands after all of the run's calls. Each call is told how it stood at its own
// turn, so this goes through them from the last, and gives back what each took.
std::vector<SumBuilder::Admitted> SumBuilder::results(std::string_view rooms, Instant now) {
    for (Row& row : rows_) {
        if (row.sum.list > 0) {
            row.takeRooms(rooms);
        }
        row.sum = {};
    }
    std::vector<Admitted> admitted(admissions_.size());
    for (const auto& [admission, result] : std::views::zip(admissions_, admitted) | std::views::reverse) {
        HoldRecord& hold = admission.hold;
        result.verdict = {.kind = Verdict::Kind::Admitted, .offer = 1};
        for (const Part& part : admission.parts) {
            Row& row = rows_[part.row];
            ++row.sum.begun;
            row.sum.heldUsd += hold.mostUsd;
            row.sum.heldEstimate += hold.estimate;
            report(admission, part, result.verdict);
            if (row.requests) {
                ++row.requests->remaining;
            }
            if (row.tokens) {
                row.tokens->remaining += hold.tokens;
            }
        }
        hold.admittedAt = now;
        result.hold = std::move(hold);
    }
    return admitted;
}

} // namespace headgate
