#pragma once

#include "core/replay/reach.h"
#include "core/store/limit_lists.h"

namespace headgate {

/// Puts replanned calls in the script's terms, with only the limits that are within reach.
class StretchWriter {
public:
    StretchWriter(const Recording& recording, const Replanned& replanned, const Reach& reach,
                  const Policy& policy);

    /// `calls` are positions in the recording.
    ReplayStretch write(LimitLists& lists, const std::vector<std::size_t>& calls);

    /// As refusals name it.
    const std::string& limitThatRefused(const Replanned::Call& call, const Replan::Choice& choice,
                                        const FateRow& row);

private:
    /// Callers whose calls meet the same limits on the same subjects, but for the user, are of one kind.
    struct Member {
        std::size_t kind = 0;
        std::string user;
    };

    std::string keyIfInReach(const Subject& subject) const;
    Scope withinReach(Scope scope) const;
    ReplayRequest requestOf(LimitLists& lists, std::size_t kind, const Replan& plan) const;
    ReplayPlan planOf(LimitLists& lists, ReplayStretch& stretch, std::size_t kind, const Replan& plan);

    const Recording& recording_;
    const Replanned& replanned_;
    const Reach& reach_;
    const Policy& policy_;
    bool countsEndings_;
    std::set<std::string> limitedModels_;
    std::vector<Member> members_;           ///< By caller.
    std::vector<std::vector<Scope>> kinds_; ///< The scopes of one caller of each.
    std::map<std::string, Scope> models_;
    std::unordered_map<std::string, std::int64_t> requestNumbers_;        ///< In the current stretch.
    std::map<std::pair<const Limit*, std::int64_t>, std::string> titles_; ///< By limit and amount.
};

} // namespace headgate
