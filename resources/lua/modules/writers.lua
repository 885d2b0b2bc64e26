-- The gateway threads. Each numbers its runs, so that one that is sent twice happens once.
local audit = require("audit")
local clock = require("clock")
local holds = require("holds")
local lease = require("lease")
local store = require("store")
local workspace = require("workspace")

local writers = {}

-- A writer that was only cut off may come back and resend its last run. One that has left does so at once or never.
local REMEMBERED_FOR, REMEMBERED_AFTER_LEAVING = 3600 * Time.Second, 60 * Time.Second

-- For a run whose number does not follow the one in `meta`. The lease has the number too, so that Redis evicting one
-- key cannot make a writer send again what is booked. If Redis has lost runs, the writer is first told from where, so
-- that it can send its bookings again; it then says that it `recovers`.
function writers.check_sequence(writer, run)
    local record = lease.all:get(writer)
    local known = math.max(workspace.last_run, record and record.sequence or 0)
    if known >= run.sequence then
        error({Status.Duplicate})
    end
    if known < run.sequence - 1 and (known > 0 or run.last_ran_at + REMEMBERED_FOR > clock.now) then
        if not run.recovers then
            error({Status.RunsLost, {known}})
        end
        audit.record_loss("Redis lost writes, in a failover, a restart, a flush or a restore")
    end
end

local function forget(writer)
    store.defer("UNLINK", "wake:" .. writer)
    store.defer("HDEL", "reports", writer)
end

function writers.leave(writer)
    if holds.abandon(writer, holds.MOST_PER_RUN) < holds.MOST_PER_RUN then
        local record = lease.all:get(writer)
        record.ends_at, record.is_emptied = clock.now - REMEMBERED_FOR + REMEMBERED_AFTER_LEAVING, true
        lease.all:put(writer, record)
    end
    forget(writer)
end

-- Books the holds of dead writers as unconfirmed, and returns the names of the living.
function writers.reap()
    local living, allowance, cursor = {}, holds.MOST_PER_RUN, "0"
    repeat
        cursor = lease.all:scan(cursor, 1000, function(writer, record)
            if record.ends_at > clock.now then
                living[#living + 1] = writer
            elseif record.is_emptied then
                if record.ends_at + REMEMBERED_FOR <= clock.now then
                    lease.all:put(writer, false)
                    store.defer("HDEL", "meta", "ran:" .. writer)
                end
            elseif allowance > 0 then
                local abandoned = holds.abandon(writer, allowance)
                record.is_emptied = abandoned < allowance
                lease.all:put(writer, record)
                forget(writer)
                allowance = allowance - abandoned - 1
            end
        end)
    until cursor == "0"
    return living
end

return writers
