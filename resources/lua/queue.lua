-- Order among waiting calls, across gateways. A gateway thread keeps its waiting calls in lanes, one for each
-- bucket and priority, and leaves a ticket for each lane with the bucket's subject. A call must leave room in
-- a bucket for the tickets that are ahead of it.
local codes = require("codes")
local lease = require("lease")
local store = require("store")
local subjects = require("subjects")

local queue = {}

-- TURN and FIRST_NEED are those of the lane's first call. A ticket without SINCE is no lane's: it is that call's
-- claim on another bucket that it needs too.
local LANE, BUCKET, PRIORITY, TURN, FIRST_NEED, NEED, CALLS, SINCE, WRITER = 1, 2, 3, 4, 5, 6, 7, 8, 9
-- Three missed heartbeats. A dead gateway must not keep others waiting for as long as its holds last.
local HEEDED_FOR = 3 * codes.MICROS_PER_SECOND
local TICKETS = codes.TICKETS
local REQUESTS_MARK = string.byte("r")

local woken = {}

local function wake(ticket)
    if lease.silence(ticket[WRITER]) < lease.LENGTH then
        woken[ticket[WRITER]] = woken[ticket[WRITER]] or {}
        woken[ticket[WRITER]][ticket[LANE]] = true
    end
end

local function replace(subject, writer, ticket)
    local name, tickets = writer .. "/" .. store.integer(ticket[LANE]), subjects.records[subject][TICKETS] or {}
    local old = tickets[name]
    local moved_up = old and (ticket[CALLS] < old[CALLS] or ticket[TURN] ~= old[TURN])
    for other_name, other in pairs(tickets) do
        if lease.silence(other[WRITER]) >= lease.LENGTH then
            tickets[other_name] = nil
        elseif moved_up and other ~= old and other[BUCKET] == old[BUCKET] and other[PRIORITY] >= old[PRIORITY] then
            wake(other)
        end
    end
    ticket[WRITER] = writer
    tickets[name] = ticket[CALLS] > 0 and ticket or nil
    subjects.set_tickets(subject, next(tickets) ~= nil and tickets)
end

-- `changes` alternates subjects and tickets. A ticket for no calls is withdrawn.
function queue.update(writer, changes)
    for index = 1, #changes, 2 do
        replace(changes[index], writer, changes[index + 1])
    end
end

local function is_heeded(ticket, bucket_id)
    return ticket[BUCKET] == bucket_id and lease.silence(ticket[WRITER]) < HEEDED_FOR
end

-- What the calls that go before `ask` need of a bucket, and how many of those its own writer did not count.
function queue.ahead(state, ask)
    local id, need, calls = state.limit.id, 0, 0
    for index = 1, ask.ahead and #ask.ahead or 0, 2 do
        need = ask.ahead[index] == id .. state.subject and ask.ahead[index + 1] or need
    end
    for _, ticket in pairs(state.record[TICKETS]) do
        if is_heeded(ticket, id) then
            if ticket[PRIORITY] < ask.priority then
                need, calls = need + ticket[NEED], calls + ticket[CALLS]
            elseif ticket[PRIORITY] == ask.priority and (ticket[WRITER] ~= ask.writer or not ticket[SINCE])
                and (not ask.turn or ticket[TURN] < ask.turn) then
                need, calls = need + ticket[FIRST_NEED], calls + 1
            end
        end
    end
    return need, calls
end

-- How many calls wait for a bucket, and since when the first of them has.
function queue.depth(state)
    local calls, since, tickets = 0, false, state.record[TICKETS]
    if not tickets then
        return calls, since
    end
    for _, ticket in pairs(tickets) do
        if ticket[SINCE] and is_heeded(ticket, state.limit.id) then
            calls, since = calls + ticket[CALLS], math.min(since or ticket[SINCE], ticket[SINCE])
        end
    end
    return calls, since
end

-- The end of a hold makes room in all but a limit on requests.
function queue.gains_from_release(bucket_id)
    return string.byte(bucket_id) ~= REQUESTS_MARK
end

function queue.released(tickets)
    for _, ticket in pairs(tickets) do
        if queue.gains_from_release(ticket[BUCKET]) then
            wake(ticket)
        end
    end
end

-- A writer with waiting calls blocks on its set of lanes that should ask again.
function queue.send_wakeups()
    for writer, lanes in pairs(woken) do
        for lane in pairs(lanes) do
            store.defer("ZADD", "wake:" .. writer, "0", store.integer(lane))
        end
    end
end

function queue.forget(writer)
    woken[writer] = nil
    store.defer("UNLINK", "wake:" .. writer)
end

return queue
