#pragma once

#include "core/gateway/call.h"
#include "core/relay/complaint.h"

namespace headgate {

/// Finds a name and a size for a call's cap that its relay accepts.
class CapNegotiation {
public:
    explicit CapNegotiation(Call& call);

    /// How the request is to be sent next.
    const RequestChanges& changes() const { return changes_; }

    /// Switches the cap's field or lowers the cap, if that is all the relay complains of. Returns whether to
    /// send the request again.
    bool correct(const Complaint& complaint);

    /// Teaches the estimator the corrections, once the relay has accepted them.
    void noteAccepted(const Target& target) const;

private:
    Call& call_;
    RequestChanges changes_;
    int corrections_ = 0;
    bool hasSwitchedField_ = false;
    bool hasFoundLargestCap_ = false;
};

} // namespace headgate
