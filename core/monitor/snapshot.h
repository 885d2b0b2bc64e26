#pragma once

#include "core/monitor/pages.h"
#include "core/monitor/status.h"

namespace headgate {

/// One reading of a monitor. Both parts are immutable, so they can cross to the window's thread.
struct Snapshot {
    StatusPtr status = std::make_shared<const Status>();
    std::shared_ptr<const PageResult> page;

    /// Null if the reading was for another page.
    template <typename Result>
    std::shared_ptr<const Result> result() const {
        const Result* found = std::get_if<Result>(page.get());
        return found == nullptr ? nullptr : std::shared_ptr<const Result>(page, found);
    }
};

} // namespace headgate
