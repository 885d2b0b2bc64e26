-- The gateway threads. Each numbers its runs, so that one that is sent twice happens once.
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local lease = require("lease")
local queue = require("queue")
local store = require("store")
local workspace = require("workspace")

local writers = {}

local LEASE_ENDS_AT, SEQUENCE, REPORT, EMPTIED, HAS_LOST, DOUBTS_UNTIL = lease.ENDS_AT, 2, 3, 4, 5, 6
local MENDS_IN_PART = 2
-- A writer that was only cut off may come back and resend its last run. One that has left does so at once or never.
local REMEMBERED_FOR, REMEMBERED_AFTER_LEAVING = 3600 * codes.MICROS_PER_SECOND, 60 * codes.MICROS_PER_SECOND

-- A run's number is kept among the workspace's own facts too, so that Redis evicting one key cannot make a writer
-- send again what is booked. A backup has it from there.
local function fact_of(writer)
    return "ran:" .. writer
end

-- Returns DONE if the run is to go ahead, and whether Redis has ever lost runs of this writer. If it has just lost
-- some, the writer is first told from where, so that it can send its bookings again; it then says that it `mends`.
-- `report` is for consoles, and is stored as it came.
function writers.begin_run(writer, sequence, last_ran_at, mends, report)
    local record = store.get("writers", writer) or {}
    local known = record[SEQUENCE] or 0
    if known ~= sequence - 1 then
        known = math.max(known, tonumber(redis.call("HGET", KEYS[1], fact_of(writer))) or 0)
    end
    if known >= sequence then
        return codes.DUPLICATE
    end
    local has_gap = known < sequence - 1 and (known > 0 or last_ran_at + REMEMBERED_FOR > clock.now)
    if has_gap and mends == 0 then
        return codes.RUNS_LOST, {known}
    elseif has_gap then
        workspace.note_loss("Redis lost writes, in a failover, a restart, a flush or a restore")
    end
    local has_lost = has_gap or record[HAS_LOST] or false
    local doubts_until = has_gap and mends == MENDS_IN_PART and clock.now or record[DOUBTS_UNTIL] or false
    store.put("writers", writer, {clock.now + lease.LENGTH, sequence, report, false, has_lost, doubts_until})
    workspace.set(fact_of(writer), sequence)
    return codes.DONE, has_lost
end

-- If Redis has lost settlements that their writer no longer has, any of its holds of that time may be of a call
-- that has ended. They become unconfirmed, which those that are still in flight will correct.
function writers.end_doubts(writer)
    local record = store.get("writers", writer)
    local doubts_until = record[DOUBTS_UNTIL]
    if doubts_until and holds.abandon(writer, holds.MOST_PER_RUN, doubts_until) < holds.MOST_PER_RUN then
        record[DOUBTS_UNTIL] = false
    end
end

function writers.leave(writer)
    if holds.abandon(writer, holds.MOST_PER_RUN) < holds.MOST_PER_RUN then
        local record = store.get("writers", writer)
        record[LEASE_ENDS_AT], record[EMPTIED] = clock.now - REMEMBERED_FOR + REMEMBERED_AFTER_LEAVING, true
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
                    store.defer("HDEL", "meta", fact_of(writer))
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
