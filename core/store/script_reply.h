#pragma once

#include "core/base/time.h"

namespace headgate {

struct ScriptReply {
    /// A script that does not answer Done has written nothing.
    enum class Status {
        Done,
        NoWorkspace,
        NewerFormat,
        OlderFormat,
        WrongFrame,  ///< Redis's clock is in another minute.
        Undeclared,  ///< It needs a key that it was not given; the results name that.
        Unopened,    ///< The records in the results must first take their totals from the ledger.
        SumDeclined, ///< The run's calls must go one by one; the results may name the record that says so.
        Duplicate,
        Conflict,
        RunsLost,
    };

    Status status = Status::Done;
    Instant now;
    std::int64_t stamp = 0;
    std::string results; ///< A packed array.
};

} // namespace headgate
