-- The top spenders of each period. Only the first few dozen are ever read, so a user who is far below them is not
-- moved: that would cost a tenth of a call's time and a quarter of a user's memory.
local clock = require("clock")
local ledger = require("ledger")
local store = require("store")
local workspace = require("workspace")

local ranking = {}

local LAST_PLACE_KEPT_EXACT = "499"

-- Notes what it now takes to be among those.
function ranking.raise_floors()
    local floors = {}
    for _, period in ipairs({clock.day, clock.month}) do
        local last = redis.call("ZREVRANGE", store.key("ranking:" .. period), LAST_PLACE_KEPT_EXACT,
            LAST_PLACE_KEPT_EXACT, "WITHSCORES")
        floors[period] = tonumber(last[2] or 0)
    end
    workspace.set("floors", cmsgpack.pack(floors))
end

-- Moves the users who were booked in this run to their new places.
function ranking.update()
    local floors, moves = nil, {}
    ledger.each_booked(function(period, user, spent, may_have_fallen)
        floors = floors or (workspace.floors and cmsgpack.unpack(workspace.floors) or {})
        if may_have_fallen or spent >= (floors[period] or 0) then
            local scores = moves[period] or {}
            scores[#scores + 1], scores[#scores + 2], moves[period] = store.integer(spent), user, scores
        end
    end)
    for period, scores in pairs(moves) do
        store.defer("ZADD", "ranking:" .. period, unpack(scores))
    end
end

return ranking
