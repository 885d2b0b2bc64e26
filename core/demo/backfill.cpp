#include "core/demo/backfill.h"

#include "core/demo/story.h"
#include "core/gateway/call_plan.h"
#include "core/limiter/survey.h"
#include "core/relay/api_request.h"

namespace headgate {
namespace {

/// The further back, the fewer and larger the calls, which keeps the start quick and the spend even.
struct Era {
    Duration endsAgo;
    Duration step;
    double shareOfCalls;
    double bulk;
};

constexpr std::array<Era, 4> eras{
    {{62min, 4min, 1.0 / 240, 160}, {17min, 30s, 1.0 / 8, 6}, {1s, 4s, 1, 1}, {0s, 500ms, 1, 1}}};

constexpr int stepsPerHeartbeat = 20;

class Backfill {
public:
    Backfill(const Executor& executor, WorkspaceAddress address)
        : limiter_(executor, withOwnTime(std::move(address)), Limiter::newGatewayId()), calls_(executor) {}

    Task<> run() {
        std::exception_ptr failure;
        try {
            co_await playAll();
        } catch (const Error&) {
            failure = std::current_exception();
        }
        co_await calls_.join();
        co_await limiter_.stop();
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

private:
    WorkspaceAddress withOwnTime(WorkspaceAddress address) {
        address.givenTime = [this] { return time_; };
        return address;
    }

    Task<> playAll() {
        const RulesPtr rules = co_await limiter_.workspace().loadRules();
        const Instant start = co_await limiter_.workspace().askTime();
        const Stopwatch playing;
        Instant time =
            std::min(rules->calendar.startOf(rules->calendar.dateAt(start)), start - eras.front().endsAgo);
        for (const Era& era : eras) {
            std::vector<ApiRequest> requests;
            for (const Actor& actor : demoCast()) {
                requests.emplace_back(actor.requestBody(actor.runsAway ? 1 : era.bulk));
            }
            // The present moves on meanwhile, and the past must join it without a seam.
            while (time + era.step < start + playing.elapsed() - era.endsAgo) {
                time_ = time += era.step;
                for (std::size_t index = 0; index < requests.size(); ++index) {
                    const Actor& actor = demoCast()[index];
                    for (int due = story_.callsDuring(actor, time - start, era.step, era.shareOfCalls);
                         due > 0; --due) {
                        calls_.spawn(playCall(actor, requests[index], time - start));
                    }
                }
                co_await calls_.join();
                co_await sample(time - era.step);
            }
        }
    }

    // The rest of a heartbeat's work can wait for many steps.
    Task<> sample(Instant previous) {
        if (++steps_ % stepsPerHeartbeat == 0) {
            co_await limiter_.heartbeat();
        }
        const Survey survey = co_await takeSurvey(limiter_.workspace(), {}, SurveyExtent::Sample);
        co_await storeSample(limiter_.workspace(), survey.sample, previous);
    }

    Task<> playCall(const Actor& actor, const ApiRequest& request, Duration storyTime) {
        AdmitRequest admission{.id = limiter_.newCallId(), .rules = limiter_.workspace().rules()};
        const Policy& policy = *admission.rules->policy;
        admission.caller = callerFor(policy, actor.user);
        const CallPlan plan = planCall(policy, admission.caller, {}, request, Estimator(), 0);
        admission.offers = plan.offers;
        admission.route = plan.routeText;
        const Verdict verdict = co_await limiter_.admit(admission);
        const std::string& model = admission.offers.at(verdict.offer).model;

        CallStory account{.asked = request.model,
                          .tier = plan.tier,
                          .route = plan.route,
                          .policyVersion = admission.rules->version,
                          .endpoint = std::string(request.dialect->path),
                          .inputLikely = plan.offers.front().input,
                          .inputAtMost = plan.candidate(model).input.atMost,
                          .cap = request.cap,
                          .inputBasis = plan.candidate(model).input.basis};
        if (verdict.kind != Verdict::Kind::Admitted) {
            account.limit = verdict.obstacle.text();
            account.status = 429;
            co_await limiter_.book(admission, Outcome::Refused, model, account);
            co_return;
        }
        const RelayAnswer answer = story_.answer(request, storyTime);
        account.status = answer.status;
        account.took = answer.firstToken + answer.betweenTokens * answer.usage.output;
        const Bill bill{answer.status == 200 ? Outcome::Reported : Outcome::Failed, answer.usage,
                        policy.models.find(model)->price.cost(answer.usage), model};
        co_await limiter_.settle(admission, bill, account);
    }

    std::optional<Instant> time_;
    int steps_ = 0;
    Limiter limiter_;
    TaskGroup calls_;
    Story story_;
};

} // namespace

Task<> playDemoHistory(WorkspaceAddress address) {
    Backfill backfill(Executor::current(), std::move(address));
    co_await backfill.run();
}

} // namespace headgate
