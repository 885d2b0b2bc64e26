#include "core/limiter/housekeeper.h"

#include "core/ledger/fold.h"
#include "core/limiter/survey.h"
#include "core/net/log.h"
#include "core/store/linker.h"
#include "core/store/protocol.h"

namespace headgate {

Housekeeper::Housekeeper(WorkspaceAddress address, Duration timeout, std::string writer)
    : workspace_(std::in_place, std::move(address), timeout), writer_(std::move(writer)) {}

Task<> Housekeeper::offer(std::int64_t callsPerMinute, std::vector<std::string> busiestUsers) {
    const AsyncMutex::Lock lock = co_await working_.lock();
    co_await runOn(loop_.executor(), work(callsPerMinute, std::move(busiestUsers)));
}

Task<> Housekeeper::stop(bool redisIsAway) {
    const AsyncMutex::Lock lock = co_await working_.lock();
    co_await runOn(loop_.executor(), resign(redisIsAway));
}

// A part of a fold that failed may still reach Redis. Under another name the next fold has another term, by
// which Redis refuses that part.
Task<ScriptReply> Housekeeper::send(std::string offer) {
    static const Script script = linkScript("housekeeping");
    const Workspace::MakeOrder order = [&](LimitLists&) {
        return ScriptOrder{.fields = offer,
                           .keys = {"retire", "blocks"},
                           .writer = fmt::format("{}/{}", writer_, failedFolds_)};
    };
    co_return co_await workspace_->runWithLimits(script, order);
}

Task<> Housekeeper::work(std::int64_t callsPerMinute, std::vector<std::string> busiestUsers) {
    Workspace& workspace = *workspace_;
    if (workspace.rulesAreStale()) {
        co_await workspace.loadRules();
    }
    const ScriptReply reply = co_await send(pack(HousekeepingOffer{callsPerMinute}));
    if (reply.status != ScriptReply::Status::Done) {
        co_return;
    }
    holdsLease_ = true;
    const auto turn = unpack<HousekeepingTurn>(reply.results);
    try {
        co_await foldJournal(workspace, turn.term, turn.beginsMinute);
    } catch (const RedisUnreachable&) {
        ++failedFolds_;
        throw;
    }
    const Survey survey = co_await takeSurvey(workspace, std::move(busiestUsers), SurveyExtent::Sample);
    co_await storeSample(workspace, survey.sample, turn.previous);
    if (const std::optional<Loss>& loss = survey.inspection.loss;
        loss && std::exchange(lossLogged_, loss->at) != loss->at) {
        logEvent(Severity::Error, "state_lost", fmt::format("{}, at {}.", loss->what, instantText(loss->at)));
    }
}

Task<> Housekeeper::resign(bool redisIsAway) {
    try {
        if (std::exchange(holdsLease_, false) && !redisIsAway) {
            co_await send(pack(HousekeepingOffer{.resigns = true}));
        }
    } catch (const Error&) {
        // The lease ends by itself.
    }
    workspace_.reset();
}

} // namespace headgate
