-- Order among waiting calls, across gateways. A gateway thread leaves a Ticket with a bucket's subject for each of its
-- queues, and a call must leave room in the bucket for the tickets that are ahead of it.
local clock = require("clock")
local lease = require("lease")
local records = require("records")
local store = require("store")
local workspace = require("workspace")

local queue = {}

-- Three missed heartbeats. A dead gateway must not keep others waiting for as long as its holds last.
local HEEDED_FOR = 3 * Time.Second

local woken = {}

local function set_tickets(record, tickets)
    record.queue = next(tickets) ~= nil and tickets
    record.tickets = record.queue and "changed" or "" -- The table is packed when the record is written.
    records.save(record)
end

-- A record's tickets by writer and number, without those of writers that have died.
local function tickets_of(record)
    if record.queue == nil and record.tickets ~= "" then
        record.queue = cmsgpack.unpack(record.tickets)
        for name, ticket in pairs(record.queue) do
            if lease.silence(ticket.writer) >= Schema.LeaseLength then
                record.queue[name] = nil
                records.save(record)
            end
        end
        if not next(record.queue) then
            set_tickets(record, {})
        end
    end
    return record.queue or {}
end

-- A writer with waiting calls blocks on its set of tickets whose calls should ask again.
local function wake(ticket)
    local number = workspace.integer(ticket.number)
    if not woken[ticket.writer .. "/" .. number] then
        woken[ticket.writer .. "/" .. number] = true
        store.defer("ZADD", "wake:" .. ticket.writer, "0", number)
    end
end

-- Stores a ticket in place of the writer's earlier one of that number. A ticket for no calls is withdrawn.
function queue.replace(writer, ticket)
    local record = records.find(ticket.subject)
    if not record then
        return
    end
    local name, tickets = writer .. "/" .. workspace.integer(ticket.number), tickets_of(record)
    local old = tickets[name]
    if old and (ticket.calls < old.calls or ticket.rank ~= old.rank) then
        for _, other in pairs(tickets) do
            if other ~= old and other.bucket == old.bucket and other.priority >= old.priority then
                wake(other)
            end
        end
    end
    ticket.writer, ticket.subject = writer, nil
    tickets[name] = ticket.calls > 0 and ticket or nil
    record.seen_at = clock.now
    set_tickets(record, tickets)
end

local function is_heeded(ticket, limit)
    return ticket.bucket == limit.name and lease.silence(ticket.writer) < HEEDED_FOR
end

-- What the calls that go before the request need of a bucket, and how many of those its own writer did not count.
function queue.ahead(state, request)
    local need, calls = 0, 0
    for _, own in ipairs(request.ahead) do
        need = own.bucket == state.limit.name and own.subject == state.subject and own.need or need
    end
    for _, ticket in pairs(tickets_of(state.owner)) do
        if is_heeded(ticket, state.limit) then
            if ticket.priority < request.priority then
                need, calls = need + ticket.need, calls + ticket.calls
            elseif ticket.priority == request.priority and (ticket.writer ~= request.writer or not ticket.since)
                and (not request.rank or ticket.rank < request.rank) then
                need, calls = need + ticket.first_need, calls + 1
            end
        end
    end
    return need, calls
end

-- How many calls wait for a bucket, and since when the first of them has.
function queue.depth(state)
    local calls, since = 0, false
    for _, ticket in pairs(tickets_of(state.owner)) do
        if ticket.since and is_heeded(ticket, state.limit) then
            calls, since = calls + ticket.calls, math.min(since or ticket.since, ticket.since)
        end
    end
    return calls, since
end

-- The end of a hold makes room in all but a limit on requests.
function queue.gains_from_release(bucket_name)
    return string.byte(bucket_name) ~= string.byte("r")
end

function queue.released(record)
    for _, ticket in pairs(tickets_of(record)) do
        if queue.gains_from_release(ticket.bucket) then
            wake(ticket)
        end
    end
end

return queue
