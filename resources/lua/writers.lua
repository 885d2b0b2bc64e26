-- A writer is one gateway thread. It has a lease, which each of its runs renews and which keeps all its
-- holds alive, and it numbers its runs, so that one that is sent twice happens once.
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local store = require("store")

local writers = {}

local LEASE_ENDS_AT, SEQUENCE, WAITING, EMPTIED = 1, 2, 3, 4
local LEASE = 20 * codes.MICROS_PER_SECOND
-- A writer that was only cut off may come back and resend its last run.
local REMEMBERED_FOR = 3600 * codes.MICROS_PER_SECOND
local MOST_HOLDS_PER_RUN = 500

-- Returns false if this run has happened already.
function writers.begin_run(writer, sequence, waiting)
    local record = store.get("writers", writer)
    if record and record[SEQUENCE] >= sequence then
        return false
    end
    store.put("writers", writer, {clock.now + LEASE, sequence, waiting})
    return true
end

function writers.leave(writer)
    if holds.abandon(writer, MOST_HOLDS_PER_RUN) < MOST_HOLDS_PER_RUN then
        store.put("writers", writer, false)
    end
end

-- Frees what dead writers hold, and returns the living, each with its number of waiting calls.
function writers.roll_call()
    local living, allowance, cursor = {}, MOST_HOLDS_PER_RUN, "0"
    repeat
        cursor = store.scan("writers", cursor, 1000, function(writer, record)
            if record[LEASE_ENDS_AT] > clock.now then
                living[#living + 1] = {writer, record[WAITING]}
            elseif record[EMPTIED] then
                if record[LEASE_ENDS_AT] + REMEMBERED_FOR <= clock.now then
                    store.put("writers", writer, false)
                end
            elseif allowance > 0 then
                local abandoned = holds.abandon(writer, allowance)
                record[EMPTIED] = abandoned < allowance
                store.put("writers", writer, record)
                allowance = allowance - abandoned - 1
            end
        end)
    until cursor == "0"
    return living
end

return writers
