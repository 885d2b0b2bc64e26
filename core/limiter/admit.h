#pragma once

#include "core/limiter/admit_request.h"
#include "core/queue/waiting_room.h"
#include "core/store/limit_lists.h"
#include "core/store/run_protocol.h"

namespace headgate {

/// A request in the store's terms: its subjects, their records and their limits. It points into the request
/// and the ticket.
class Admit {
public:
    /// A subject and its key in Redis.
    struct Party : Scope {
        std::string key;
    };

    explicit Admit(const AdmitRequest& request, const WaitingRoom::Ticket* ticket = nullptr);

    const AdmitRequest& request() const { return request_; }
    const WaitingRoom::Ticket* ticket() const { return ticket_; }

    /// The user comes first, and everyone last.
    const std::vector<Party>& callers() const { return callers_; }
    const Party& modelOf(std::size_t offer) const { return models_[offer]; }

    /// Whether the subject keeps a record of its own for that model.
    bool keepsRecordFor(const Party& party, const std::string& model) const;
    std::string recordFor(const Party& party, const std::string& model) const;

    /// As SubjectRecord::givenPlan, for the user.
    std::string givenPlan() const;
    std::string serviceKey() const;

    AdmitStep step(LimitLists& lists) const;
    Verdict verdictOf(const VerdictRow& row) const;
    Obstacle obstacleOf(const ObstacleRow& row, std::int64_t offer) const;

    /// The hold that Redis makes for an offer, but for its objections.
    HoldRecord holdFor(std::size_t offer, Instant admittedAt, QDate day) const;

    /// What opening that hold takes if Redis has never seen the call.
    LateAdmission lateAdmission(std::size_t offer, Instant admittedAt) const;

    /// For the next step to carry.
    std::vector<Opening> openings;

private:
    OfferRow offerRow(LimitLists& lists, std::size_t index) const;
    std::vector<std::string> modelRecords(const std::string& model) const;
    std::string attribution() const;
    const Party& partyOf(const std::string& key, std::int64_t offer) const;

    const AdmitRequest& request_;
    const WaitingRoom::Ticket* ticket_;
    const Lineage& lineage_;
    std::vector<Party> callers_;
    std::vector<Party> models_;
};

} // namespace headgate
