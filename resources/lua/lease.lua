-- A writer is one gateway thread. Each of its runs renews its lease, which keeps its holds and tickets alive.
local clock = require("clock")
local codes = require("codes")
local store = require("store")

local lease = {ENDS_AT = 1, LENGTH = 20 * codes.MICROS_PER_SECOND}

-- How long ago the writer last ran; longer than a lease if it has left.
function lease.silence(writer)
    local record = store.get("writers", writer)
    return record and clock.now + lease.LENGTH - record[lease.ENDS_AT] or math.huge
end

return lease
