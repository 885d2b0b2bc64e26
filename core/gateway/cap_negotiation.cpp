#include "core/gateway/cap_negotiation.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr int mostCorrections = 4;

RequestChanges changesFor(const Call& call) {
    const Candidate& candidate = call.candidate();
    const std::optional<CapField> known = candidate.habits.capField;
    const ApiRequest& request = *call.apiRequest;
    RequestChanges changes{.model = candidate.target.upstreamName,
                           .capField = known.value_or(CapField::MaxTokens),
                           .asksForUsage = candidate.target.model->askForUsage};
    if (call.offer.capBinds) {
        changes.cap = call.offer.cap;
    } else if (known && request.dialect->kind == Dialect::Kind::Chat) {
        changes.cap = std::ranges::max(request.caps);
    } else if (!request.caps.front()) {
        changes.capField = CapField::MaxCompletionTokens; // The only one that it can have been sent under.
    }
    return changes;
}

} // namespace

CapNegotiation::CapNegotiation(Call& call) : call_(call), changes_(changesFor(call)) {}

bool CapNegotiation::correct(const Complaint& complaint) {
    const ApiRequest& request = *call_.apiRequest;
    const std::optional<TokenCount> sent = changes_.cap ? changes_.cap : std::ranges::max(request.caps);
    if (!sent || ++corrections_ > mostCorrections) {
        return false;
    }
    if (request.dialect->kind == Dialect::Kind::Chat && !hasSwitchedField_ &&
        complaint.rejectsField(capFieldWords[changes_.capField], *sent)) {
        hasSwitchedField_ = true;
        changes_.cap = sent;
        changes_.capField =
            changes_.capField == CapField::MaxTokens ? CapField::MaxCompletionTokens : CapField::MaxTokens;
        return true;
    }
    const auto lower = request.cap ? std::nullopt : complaint.lowerCap(*sent, call_.offer.input);
    if (!lower || *lower <= request.capMustExceed) {
        return false;
    }
    hasFoundLargestCap_ = complaint.statesModelsLimit(*lower);
    changes_.cap = lower;
    call_.lowerCap(*lower, CapReason::Relay);
    return true;
}

void CapNegotiation::noteAccepted(const Target& target) const {
    if (hasSwitchedField_) {
        call_.context.estimator.learnCapField(target, changes_.capField);
    }
    if (hasFoundLargestCap_) {
        call_.context.estimator.learnLargestCap(target, *changes_.cap);
    }
}

} // namespace headgate
