#!lua
-- An operator's change to buckets, or to unconfirmed spend.
local adaptive = require("adaptive")
local buckets = require("buckets")
local clock = require("clock")
local codes = require("codes")
local commit = require("commit")
local holds = require("holds")
local integrity = require("integrity")
local receipts = require("receipts")
local subjects = require("subjects")
local workspace = require("workspace")
local writers = require("writers")

local given_time, frame, lists, action, note, arguments = cmsgpack.unpack(ARGV[1])
local actions = {}

function actions.reset(subject, list, forgets_push_back)
    for _, limit in ipairs(lists[list]) do
        buckets.refill(buckets.open(subject, limit))
    end
    if forgets_push_back then
        adaptive.reset(subject)
    end
    subjects.touch(subject)
    return {}
end

function actions.grant(subject, list, amount)
    local ends_at = buckets.grant(buckets.open(subject, lists[list][1]), amount)
    subjects.touch(subject)
    return {ends_at}
end

-- Returns what each was released from, in nano-dollars.
function actions.release(ids)
    writers.roll_call()
    receipts.expire(holds.MOST_PER_RUN)
    local released = {}
    for _, id in ipairs(ids) do
        released[#released + 1] = holds.release(id)
    end
    return released
end

clock.start(given_time)
local status = workspace.open_in(frame)
if status ~= codes.DONE then
    return workspace.reply(status)
end
integrity.check_current()
buckets.read_limits(lists)
local results = actions[action](unpack(arguments))
if action ~= "release" or #results > 0 then
    workspace.note_action(note)
    workspace.restamp() -- So that waiting calls ask again.
end
commit()
return workspace.reply(codes.DONE, results)
