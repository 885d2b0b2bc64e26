-- A writer is one gateway thread. Each of its runs renews its lease, which keeps its holds and tickets alive.
local clock = require("clock")
local store = require("store")

local function decode(bytes)
    local record = {}
    WriterLease.read(bytes, 1, record)
    return record
end

local lease = {all = store.hash("writers", decode, WriterLease.write)}

-- How long ago the writer last ran; longer than a lease if it has left.
function lease.silence(writer)
    local record = lease.all:get(writer)
    return record and clock.now + Schema.LeaseLength - record.ends_at or math.huge
end

return lease
