-- Notices parts of the ledger that Redis has dropped.
local audit = require("audit")
local clock = require("clock")
local store = require("store")
local workspace = require("workspace")

local ledger_check = {}

local function report(missing)
    if #missing > 0 then
        audit.record_loss("Redis has dropped usage records (" .. table.concat(missing, ", ") .. ")")
    end
end

local function is_missing(name)
    return redis.call("EXISTS", store.key(name)) == 0
end

-- The keys that the last fold left, before the next writes them anew.
function ledger_check.latest()
    local day, missing = redis.call("HGET", KEYS[1], "booked_on"), {}
    for _, name in ipairs(day and {"totals", "ledger:" .. day, "ledger:" .. string.sub(day, 1, #"2027-01")} or {}) do
        missing[#missing + 1] = is_missing(name) and name or nil
    end
    if #missing > 0 then
        store.defer("HDEL", "meta", "booked_on")
    end
    report(missing)
end

-- The periods that are not due to be retired yet. `names` are those of their ledgers.
function ledger_check.past(names)
    local missing = {}
    for _, name in ipairs(names) do
        local due_at = redis.call("ZSCORE", store.key("retire"), name)
        if due_at and tonumber(due_at) > clock.now and is_missing(name) then
            missing[#missing + 1] = name
            store.defer("ZREM", "retire", name)
        end
    end
    report(missing)
end

-- The calls up to this number have left the journal before the ledger had them.
function ledger_check.skipped_calls(last)
    if last > workspace.folded then
        report({"calls"})
    end
end

return ledger_check
