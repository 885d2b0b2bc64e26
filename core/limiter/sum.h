#pragma once

#include "core/limiter/admit.h"

namespace headgate {

/// Sums a run's calls by record, so that Redis reads, checks and writes each record once for them all. It
/// takes only calls that need no closer look; resources/lua/modules/sum.lua declines the sum if they turn out
/// to.
class SumBuilder {
public:
    /// Whether calls have lately waited for a record, or not fitted it.
    using IsContended = std::function<bool(const std::string& record)>;

    SumBuilder(LimitLists& lists, std::int64_t stamp, IsContended isContended);

    /// Both return false, and add nothing, for a call that must go as a step.
    bool add(const Admit& admit);
    bool add(const SettleStep& settlement);

    bool isEmpty() const { return rows_.empty(); }

    /// Fills in the run's fields for the sum, and returns its attachments.
    std::vector<std::string> finish(Run& run);

    /// Once Redis has taken the sum at `now`: for each admission in order, its verdict and its hold.
    struct Admitted {
        VerdictRow verdict;
        HoldRecord hold;
    };
    std::vector<Admitted> results(std::string_view rooms, Instant now);

private:
    /// A record that an admission counts in, and whose limits it has.
    struct Part {
        const Admit::Party* party = nullptr;
        std::string_view model; ///< Set for the subject's record for that model.
        std::size_t row = 0;
    };

    struct Row {
        SumRow sum;
        std::vector<Ending> endings;
        std::optional<RowWishes> wishes;
        Part first; ///< Of its first admission.
        std::vector<RowBudget> budgets;
        std::optional<Headroom> requests;
        std::optional<Headroom> tokens;

        void takeRooms(std::string_view& rooms);
    };

    struct Admission {
        const Admit* admit = nullptr;
        HoldRecord hold;
        std::vector<Part> parts; ///< One for each of the hold's records.
    };

    bool isPlain(const Admit& admit) const;
    bool hasRoomInRows(const Admission& admission) const;
    std::size_t rowFor(const std::string& record);
    void addWishes(const Admission& admission);
    void report(const Admission& admission, const Part& part, VerdictRow& verdict) const;

    LimitLists& lists_;
    IsContended isContended_;
    std::int64_t stamp_;
    std::unordered_map<std::string, std::size_t> rowNumbers_;
    std::vector<Row> rows_;
    std::vector<Admission> admissions_;
    Packer records_;
    Packer begun_;
    Packer ended_;
    Packer journal_;
    std::int64_t callsEnded_ = 0;
    std::vector<std::string> stored_;
};

} // namespace headgate
