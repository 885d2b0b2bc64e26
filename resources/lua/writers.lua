-- The gateway threads. Each numbers its runs, so that one that is sent twice happens once.
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local lease = require("lease")
local queue = require("queue")
local store = require("store")

local writers = {}

local LEASE_ENDS_AT, SEQUENCE, REPORT, EMPTIED = lease.ENDS_AT, 2, 3, 4
-- A writer that was only cut off may come back and resend its last run.
local REMEMBERED_FOR = 3600 * codes.MICROS_PER_SECOND

-- Returns false if this run has happened already. `report` is for consoles, and is stored as it came.
function writers.begin_run(writer, sequence, report)
    local record = store.get("writers", writer)
    if record and record[SEQUENCE] >= sequence then
        return false
    end
    store.put("writers", writer, {clock.now + lease.LENGTH, sequence, report})
    return true
end

function writers.leave(writer)
    if holds.abandon(writer, holds.MOST_PER_RUN) < holds.MOST_PER_RUN then
        store.put("writers", writer, false)
    end
    queue.forget(writer)
end

-- Frees what dead writers hold, and returns the living, each with its report and how long ago it made that.
function writers.roll_call()
    local living, allowance, cursor = {}, holds.MOST_PER_RUN, "0"
    repeat
        cursor = store.scan("writers", cursor, 1000, function(writer, record)
            if record[LEASE_ENDS_AT] > clock.now then
                living[#living + 1] = {writer, record[REPORT], lease.silence(writer)}
            elseif record[EMPTIED] then
                if record[LEASE_ENDS_AT] + REMEMBERED_FOR <= clock.now then
                    store.put("writers", writer, false)
                end
            elseif allowance > 0 then
                local abandoned = holds.abandon(writer, allowance)
                record[EMPTIED] = abandoned < allowance
                store.put("writers", writer, record)
                queue.forget(writer)
                allowance = allowance - abandoned - 1
            end
        end)
    until cursor == "0"
    return living
end

return writers
