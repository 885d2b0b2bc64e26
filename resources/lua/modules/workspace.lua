-- The hash `meta`, and the checks with which every script begins.
local clock = require("clock")

local envelope = Envelope.decode(ARGV[1])
local workspace = {
    envelope = envelope, stamp = 0, calls = 0, folded = 0, basis = 0, last_run = 0, serve = false, integer = false,
}

-- Redis would print a large number with an exponent.
function workspace.integer(number)
    return string.format("%d", number)
end

local function open()
    local meta = redis.call("HMGET", KEYS[1], "format", "stamp", "calls", "folded", "basis", "migration",
        "ran:" .. envelope.writer)
    workspace.stamp, workspace.calls, workspace.folded = (meta[2] or 0) + 0, (meta[3] or 0) + 0, (meta[4] or 0) + 0
    workspace.basis, workspace.last_run = (meta[5] or 0) + 0, (meta[7] or 0) + 0
    local format = tonumber(meta[1])
    if not format then
        return Status.NoWorkspace
    elseif format > Schema.Format then
        return Status.NewerFormat
    elseif format < Schema.Format or meta[6] then
        return Status.OlderFormat
    elseif envelope.frame ~= "" and not clock.enter(envelope.frame) then
        return Status.WrongFrame
    end
    return Status.Done
end

-- Runs a script's body, which returns a status and its results, and packs the reply. The body may also end early,
-- before it has written, by raising {status, results}. The body is not run if the workspace is unusable, unless the
-- status is the one `tolerated`.
function workspace.serve(body, tolerated)
    clock.start(envelope.given_time)
    local status, results = open(), nil
    if status == Status.Done or status == tolerated then
        local has_returned
        has_returned, status, results = pcall(body)
        if not has_returned then
            if type(status) ~= "table" or not status[1] then
                error(type(status) == "table" and status.damaged and "damaged record " .. status.damaged or status, 0)
            end
            status, results = status[1], status[2]
        end
    end
    return cmsgpack.pack({status, clock.now, workspace.stamp, results or {}})
end

return workspace
