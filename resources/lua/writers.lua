-- The gateway threads. Each numbers its runs, so that one that is sent twice happens once.
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local lease = require("lease")
local queue = require("queue")
local store = require("store")
local workspace = require("workspace")

local writers = {}

local LEASE_ENDS_AT, SEQUENCE, REPORT, EMPTIED, HAS_LOST = lease.ENDS_AT, 2, 3, 4, 5
-- A writer that was only cut off may come back and resend its last run.
local REMEMBERED_FOR = 3600 * codes.MICROS_PER_SECOND

-- Returns DONE if the run is to go ahead, and whether Redis has ever lost runs of this writer. If it has just lost
-- some, the writer is first told from where, so that it can send its bookings again; it then says that it `mends`.
-- `report` is for consoles, and is stored as it came.
function writers.begin_run(writer, sequence, last_ran_at, mends, report)
    local record = store.get("writers", writer)
    local known = record and record[SEQUENCE] or 0
    if known >= sequence then
        return codes.DUPLICATE
    end
    local has_gap = known < sequence - 1 and (record or last_ran_at + REMEMBERED_FOR > clock.now) and true
    if has_gap and not mends then
        return codes.RUNS_LOST, {known, tonumber(redis.call("HGET", KEYS[1], "restored_from")) or 0}
    elseif has_gap then
        workspace.note_loss("Redis lost writes, in a failover, a restart, a flush or a restore")
    end
    local has_lost = has_gap or (record and record[HAS_LOST]) or false
    store.put("writers", writer, {clock.now + lease.LENGTH, sequence, report, false, has_lost})
    return codes.DONE, has_lost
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
