#pragma once

#include "core/base/time.h"

#include <boost/describe/class.hpp>

#include <optional>
#include <vector>

namespace headgate {

/// Where one of the test client's calls stands in the queue.
struct TicketReport {
    std::string tag;
    std::int64_t callsAhead = 0;
    std::string limit;
};

/// What a gateway thread tells consoles about itself.
struct WriterReport {
    std::int64_t waiting = 0;
    std::optional<Instant> waitingSince;
    std::vector<TicketReport> tickets;
    std::int64_t inFlight = 0;
    std::int64_t callsPerMinute = 0;
    std::string version;
    std::string host;
    std::vector<std::string> relays; ///< Their names.
};

BOOST_DESCRIBE_STRUCT(TicketReport, (), (tag, callsAhead, limit))
BOOST_DESCRIBE_STRUCT(WriterReport, (),
                      (waiting, waitingSince, tickets, inFlight, callsPerMinute, version, host, relays))

} // namespace headgate
