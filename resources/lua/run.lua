#!lua
-- One atomic run of whatever a gateway thread has pending.
local admit = require("admit")
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local holds = require("holds")
local journal = require("journal")
local ledger = require("ledger")
local store = require("store")
local sweep = require("sweep")
local workspace = require("workspace")
local writers = require("writers")

local given_time, frame, lists, writer, sequence, waiting, steps = cmsgpack.unpack(ARGV[1])

local function admit_call(...)
    return admit(writer, lists, ...)
end

local function settle(id, outcome, input, output, cached, usd, story)
    holds.close(writer, id, {outcome = outcome, input = input, output = output, cached = cached, usd = usd}, story)
end

local function cancel(id)
    holds.close(writer, id)
end

local function book_refusal(id, subjects, plan, team, model, story)
    local call = {at = clock.now, day = clock.day, subjects = subjects, plan = plan, team = team, model = model}
    local bill = {outcome = codes.REFUSED, input = 0, output = 0, cached = 0, usd = 0}
    ledger.book(call, bill, 1)
    journal.add(id, call, bill, story)
end

-- The first heartbeat of each second does the housekeeping, and learns when that was last done, so that
-- its gateway can add this second to the history.
local function heartbeat()
    local last = tonumber(redis.call("HGET", KEYS[1], "beat")) or 0
    if math.floor(last / codes.MICROS_PER_SECOND) == math.floor(clock.now / codes.MICROS_PER_SECOND) then
        return nil
    end
    workspace.set("beat", clock.now)
    writers.roll_call()
    sweep.step()
    return {last}
end

local function leave()
    writers.leave(writer)
end

local actions = {[0] = admit_call, settle, cancel, book_refusal, heartbeat, leave}

clock.start(given_time)
local status = workspace.open_in(frame)
if status ~= codes.DONE then
    return workspace.reply(status)
elseif not writers.begin_run(writer, sequence, waiting) then
    return workspace.reply(codes.DUPLICATE)
end

buckets.read_limits(lists)
local results = {}
for index, step in ipairs(steps) do
    results[index] = actions[step[1]](unpack(step, 2)) or {}
end
ledger.rank()
journal.close()
sweep.schedule()
store.flush()
return workspace.reply(codes.DONE, results)
