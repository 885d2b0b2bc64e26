#!lua
-- An operator's change to buckets, or to unconfirmed spend.
local audit = require("audit")
local clock = require("clock")
local commit = require("commit")
local holds = require("holds")
local integrity = require("integrity")
local limits = require("limits")
local records = require("records")
local states = require("states")
local workspace = require("workspace")

local actions = {}

-- Makes the buckets full, but for what calls in flight hold.
actions[Operation.Reset] = function(order, list)
    for _, limit in ipairs(list) do
        local state = states.open(order.subject, limit)
        local bucket, rules = states.stored_bucket(state), limit.rules
        bucket.refilled_at = clock.now
        if rules.refill then
            rules.refill(bucket, state.record)
        elseif rules.start then
            rules.start(bucket)
        end
    end
    if order.forgets_push_back then
        require("adaptive").reset(order.subject)
    end
    return {}
end

actions[Operation.Grant] = function(order, list)
    local bucket = states.stored_bucket(states.open(order.subject, list[1]))
    return {require("grants").add(bucket, list[1].rules, order.amount)}
end

-- Returns what each call was released from.
actions[Operation.Release] = function(order)
    require("writers").reap()
    require("receipts").expire(holds.MOST_PER_RUN)
    local released = {}
    for _, id in ipairs(order.call_ids) do
        released[#released + 1] = holds.release(id)
    end
    return released
end

return workspace.serve(function()
    local order = OperateOrder.decode(ARGV[2])
    integrity.check_subjects()
    local list = order.list > 0 and limits.decode(workspace.envelope.lists)[order.list]
    records.open(workspace.envelope.openings)
    if list then
        records.mend_all(order.subject, list)
    end
    local results = actions[order.operation](order, list)
    states.require_opened()
    if order.operation ~= Operation.Release or #results > 0 then
        audit.record(order.note)
        audit.restamp() -- So that waiting calls ask again.
    end
    commit()
    return Status.Done, results
end)
