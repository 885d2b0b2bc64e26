-- Retires old records a few at a time. Nothing here has a TTL, because a managed Redis evicts keys that do.
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local store = require("store")
local subjects = require("subjects")
local workspace = require("workspace")

local sweep = {}

local DAY = codes.MICROS_PER_DAY
local USER_DAYS_KEPT, TOTALS_KEPT, IDLE_SUBJECTS_KEPT = 35 * DAY, 397 * DAY, 32 * DAY
local RECORDS_PER_RUN = 50

-- Notes when today's and this month's ledgers are to go.
function sweep.schedule()
    if workspace.day ~= clock.day then
        workspace.set("day", clock.day)
        local month_due = store.integer(clock.month_ends + TOTALS_KEPT)
        store.defer("ZADD", "retire",
            store.integer(clock.day_ends + USER_DAYS_KEPT), "ledger:" .. clock.day,
            store.integer(clock.day_ends + TOTALS_KEPT), "totals:" .. clock.day,
            month_due, "ledger:" .. clock.month,
            month_due, "totals:" .. clock.month)
    end
end

local function retire_periods()
    local due = redis.call("ZRANGEBYSCORE", store.key("retire"), "-inf", store.integer(clock.now), "LIMIT", "0", "4")
    for _, entry in ipairs(due) do
        local kind, period = string.match(entry, "(%a+):(.+)")
        if kind == "totals" then
            store.put("totals", period, false)
        else
            store.defer("UNLINK", "ledger:" .. period, store.key("ranking:" .. period))
        end
        store.defer("ZREM", "retire", entry)
    end
end

local function retire_some(hash, is_due, retire)
    retire = retire or function(field)
        store.put(hash, field, false)
    end
    local cursor_field = "cursor:" .. hash
    local cursor = redis.call("HGET", KEYS[1], cursor_field) or "0"
    workspace.set(cursor_field, store.scan(hash, cursor, RECORDS_PER_RUN, function(field, record)
        if is_due(field, record) then
            retire(field)
        end
    end))
end

function sweep.step()
    retire_periods()
    retire_some("subjects", function(subject)
        return subjects.idle_since(subject) + IDLE_SUBJECTS_KEPT <= clock.now and buckets.all_full(subject)
    end, subjects.retire)
    retire_some("unconfirmed", function(_, hold)
        return holds.admitted_at(hold) + holds.UNCONFIRMED_KEPT <= clock.now
    end)
    retire_some("blocks", function(_, block)
        return block[1] and block[1] <= clock.now
    end)
end

return sweep
