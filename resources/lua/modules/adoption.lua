-- A limit on a key or on one model has a record that only later calls would be counted in. So the edit that adds the
-- limit also counts the calls in flight there, and the limit knows of their holds as any other does.
local holds = require("holds")
local store = require("store")

local function adopt(hold, names)
    local known, own = {}, hold.records
    for _, name in ipairs(own) do
        known[name] = true
    end
    hold.records = {}
    for _, name in ipairs(names) do
        hold.records[#hold.records + 1] = not known[name] and name or nil
    end
    holds.count(hold, 1)
    for _, name in ipairs(hold.records) do
        own[#own + 1] = name
    end
    hold.records = own
end

-- `records_for` returns the names of the records that a hold is to be counted in, or nil.
return function(records_for)
    local writers = redis.call("HKEYS", store.key("writers"))
    writers[#writers + 1] = "external"
    for _, writer in ipairs(writers) do
        local hash, cursor = holds.of(writer), "0"
        repeat
            cursor = hash:scan(cursor, 1000, function(id, hold)
                local names = records_for(hold)
                if names then
                    adopt(hold, names)
                    hash:put(id, hold)
                end
            end)
        until cursor == "0"
    end
end
