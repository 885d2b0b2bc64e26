-- The capped list of recent calls. The calls of one run share a stream entry, whose ID is the number of
-- the last of them, so that trimming counts calls and a reader can tell when it has missed some.
local clock = require("clock")
local workspace = require("workspace")

local journal = {}

local parts, calls = {}, 0

-- `bytes` are so many packed JournalRecords.
function journal.add(bytes, count)
    parts[#parts + 1], calls = bytes, calls + count
end

function journal.unsaved()
    return parts
end

-- Returns the number of the last call, as text, if any was added. Calls that the ledger lacks are never trimmed.
function journal.write(key)
    if calls == 0 then
        return nil
    end
    local last = workspace.calls + calls
    local oldest = last - clock.calls_kept
    oldest = oldest < 0 and 0 or oldest < workspace.folded and oldest or workspace.folded
    last = workspace.integer(last)
    redis.call("XADD", key, "MINID", "~", workspace.integer(oldest), last,
        workspace.integer(clock.now), parts[2] and table.concat(parts) or parts[1])
    return last
end

return journal
