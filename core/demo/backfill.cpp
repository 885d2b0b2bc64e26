#include "core/demo/backfill.h"

#include "core/demo/story.h"
#include "core/gateway/call_plan.h"
#include "core/limiter/survey.h"
#include "core/relay/api_request.h"

#include <deque>

namespace headgate {
namespace {

constexpr Duration usualStep = 5s; // Samples any further apart would have gaps between them.
constexpr Duration lastStep = 500ms;
constexpr int stepsPerHeartbeat = 20;

/// An actor's call, planned once.
struct Part {
    Part(const Actor& played, const Policy& policy, const CastKeys& keys)
        : actor(played), request(actor.pattern.requestBody()), caller(actor.callerUnder(policy)),
          plan(planCall(policy, caller, {}, request, Estimator(), 0)) {
        caller.key = keys.idOf(actor);
    }

    const Actor& actor;
    ApiRequest request;
    Caller caller;
    CallPlan plan;
};

class Backfill {
public:
    Backfill(const Executor& executor, WorkspaceAddress address, Instant from)
        : time_(from), limiter_(executor, withOwnTime(std::move(address)), Limiter::newGatewayId()),
          calls_(executor) {}

    Task<> run(const CastKeys& keys) {
        std::exception_ptr failure;
        try {
            co_await playAll(keys);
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

    Task<> playAll(const CastKeys& keys) {
        rules_ = co_await limiter_.workspace().loadRules();
        for (const Actor& actor : demoCast()) {
            parts_.emplace_back(actor, *rules_->policy, keys);
        }
        const Instant start = time_ + demoPlayedFor;
        // The present moves on meanwhile, and the past must join it without a seam.
        for (const Duration step : {usualStep, lastStep}) {
            while (time_ + step < systemNow()) {
                time_ += step;
                const WallTime wallTime = rules_->calendar.wallTimeAt(time_);
                for (const Part& part : parts_) {
                    for (int due = story_.callsDuring(part.actor, time_ - start, wallTime, step); due > 0;
                         --due) {
                        calls_.spawn(playCall(part, time_ - start));
                    }
                }
                co_await calls_.join();
                co_await sample(time_ - step);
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

    Task<> playCall(const Part& part, Duration storyTime) {
        const auto& [actor, request, caller, plan] = part;
        const AdmitRequest admission{.id = limiter_.newCallId(),
                                     .rules = rules_,
                                     .caller = caller,
                                     .offers = plan.offers,
                                     .route = plan.routeText,
                                     .tag = actor.pattern.tag};
        const Verdict verdict = co_await limiter_.admit(admission);
        const std::string& model = admission.offers.at(verdict.offer).model;

        CallStory account{.asked = request.model,
                          .tier = plan.tier,
                          .route = plan.route,
                          .policyVersion = rules_->version,
                          .endpoint = std::string(request.dialect->path),
                          .inputLikely = plan.offers.front().input,
                          .inputAtMost = plan.candidate(model).input.atMost,
                          .cap = request.cap,
                          .service = caller.service,
                          .givenPlan = caller.givenPlan,
                          .inputBasis = plan.candidate(model).input.basis};
        if (verdict.kind != Verdict::Kind::Admitted) {
            account.limit = verdict.obstacle.text();
            account.status = 429;
            co_await limiter_.book(admission, Outcome::Refused, model, account);
            co_return;
        }
        const RelayAnswer answer = story_.answer(request, storyTime, story_.variation());
        const Price& price = rules_->policy->models.find(model)->price;
        account.status = answer.status;
        account.total = account.took = answer.firstToken + answer.betweenTokens * answer.usage.output;
        Bill bill{.outcome = Outcome::Failed, .model = model};
        if (answer.status == 200) {
            account.fees = price.feesFor({});
            bill = {answer.reportsUsage ? Outcome::Reported : Outcome::Estimated, answer.usage,
                    price.cost(answer.usage) + account.fees, model, account.fees};
        }
        co_await limiter_.settle(admission, bill, account);
    }

    Instant time_;
    int steps_ = 0;
    Limiter limiter_;
    RulesPtr rules_;
    std::deque<Part> parts_;
    TaskGroup calls_;
    Story story_;
};

} // namespace

Task<> playDemoCalls(WorkspaceAddress address, const CastKeys& keys, Instant from) {
    Backfill backfill(Executor::current(), std::move(address), from);
    co_await backfill.run(keys);
}

} // namespace headgate
