-- Notices records that Redis has dropped, as it does when it evicts keys. Budgets read the ledger, so a missing
-- one would pass for a fresh period.
local clock = require("clock")
local ledger = require("ledger")
local store = require("store")
local subjects = require("subjects")
local workspace = require("workspace")

local integrity = {}

local function missing(names)
    local found = {}
    for _, name in ipairs(names) do
        found[#found + 1] = redis.call("EXISTS", store.key(name)) == 0 and name or nil
    end
    return table.concat(found, ", ")
end

-- Before a run can write them anew: the keys that this month's last booking left.
function integrity.check_current()
    local day = workspace.booked_on
    if day and string.sub(day, 1, #clock.month) == clock.month then
        local names = {"totals", "subjects", "ledger:" .. day, "ledger:" .. clock.month}
        local key = store.key
        if redis.call("EXISTS", key(names[1]), key(names[2]), key(names[3]), key(names[4])) < #names then
            workspace.note_loss("Redis has dropped usage records (" .. missing(names) .. ")")
            workspace.booked_on = nil
            store.defer("HDEL", "meta", "booked_on")
        end
    end
end

function integrity.note_booking()
    if workspace.booked_on ~= clock.day and ledger.has_booked(clock.day) then
        workspace.set("booked_on", clock.day)
        subjects.touch("*")
    end
end

-- Everyone's totals tell which periods had calls.
function integrity.check_past()
    local names = {}
    for _, name in ipairs(redis.call("ZRANGEBYSCORE", store.key("retire"), store.integer(clock.now + 1), "+inf")) do
        local period = string.match(name, "^ledger:(.+)")
        if period and period ~= clock.day and period ~= clock.month and redis.call("EXISTS", store.key(name)) == 0
            and store.get("totals", period) then
            names[#names + 1] = name
            store.defer("ZREM", "retire", name)
            store.defer("UNLINK", "ranking:" .. period)
        end
    end
    if #names > 0 then
        workspace.note_loss("Redis has dropped usage records (" .. table.concat(names, ", ") .. ")")
    end
end

return integrity
