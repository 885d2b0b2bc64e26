-- The holds of applications that call their provider themselves. No gateway's lease keeps these alive, so each
-- has a deadline; and any gateway may be asked to settle one, so a receipt has the price that was quoted.
local clock = require("clock")
local holds = require("holds")
local store = require("store")
local workspace = require("workspace")

local receipts = {}

local WRITER = "external"
-- Longer than a gateway remembers a settlement for sending it again.
local SETTLED_KEPT = 90 * Time.Second

local stored = store.hash("receipts", ReceiptRecord.decode, ReceiptRecord.encode)
local opened = 0

local function keep_until(name, receipt, ends_at)
    receipt.ends_at = ends_at
    stored:put(name, receipt)
    store.defer("ZADD", "deadlines", workspace.integer(ends_at), name)
end

local function discard(name)
    stored:put(name, false)
    store.defer("ZREM", "deadlines", name)
end

-- Whether this admission has been made already.
function receipts.repeats(name)
    local receipt = stored:get(name)
    if receipt then
        receipt.was_repeated = true
        stored:put(name, receipt)
    end
    return receipt
end

function receipts.open(order, id, hold, offer)
    holds.of(WRITER):put(id, hold)
    local receipt = {call_id = id, owner = order.owner, model = offer.model, cap = offer.cap, quote = offer.quote}
    keep_until(order.name, receipt, clock.now + order.lifetime)
    opened = opened + 1
end

-- An admission whose answer was lost is undone, unless the application has since got its hold by asking again.
function receipts.cancel(name, id)
    local receipt = stored:get(name)
    if receipt and receipt.call_id == id and not receipt.was_repeated then
        holds.close(WRITER, id)
        discard(name)
    end
end

local function lapse(name, receipt, guess, story)
    holds.lapse(WRITER, receipt.call_id, guess, story)
    receipt.has_lapsed = true
    keep_until(name, receipt, clock.now + holds.UNCONFIRMED_KEPT)
end

-- A receipt is kept until its deadline at least, so one that is missing before then was lost by Redis, and is made
-- anew from the hold's token.
local function find(step)
    local receipt, restored = stored:get(step.name), step.restored_receipt
    if not restored then
        return receipt
    end
    if not receipt and clock.now < restored.ends_at and not holds.is_open(WRITER, restored.call_id) then
        holds.open_late(WRITER, restored.call_id, step.admission)
        keep_until(step.name, restored, restored.ends_at)
        return restored
    end
    return receipt and receipt.owner == restored.owner and receipt
end

-- Serves a SettleReceiptStep, and returns a ReceiptResult. A second settlement does not change the cost.
function receipts.settle(step)
    local receipt, bill = find(step), step.bill
    if not receipt and step.call_id ~= "" then
        holds.open_late(WRITER, step.call_id, step.admission)
        holds.close(WRITER, step.call_id, bill, step.story)
    elseif receipt and not receipt.cost and bill.outcome == Outcome.Unconfirmed then
        lapse(step.name, receipt, bill, step.story)
        local booked = holds.unconfirmed:get(receipt.call_id)
        return {cost = booked and booked.bill.usd}
    elseif receipt and not receipt.cost then
        local hold = holds.close(WRITER, receipt.call_id, bill, step.story)
        receipt.cost, receipt.quote = bill.usd, ""
        keep_until(step.name, receipt, math.max(receipt.ends_at, clock.now + SETTLED_KEPT))
        return {cost = bill.usd, call_id = receipt.call_id, hold = hold}
    end
    return {cost = receipt and receipt.cost}
end

-- Books overdue holds as unconfirmed, and retires old receipts: `most` of them, and more than this run opened.
function receipts.expire(most)
    most = most + 2 * opened
    if most == 0 then
        return
    end
    local now = workspace.integer(clock.now)
    for _, name in ipairs(redis.call("ZRANGEBYSCORE", store.key("deadlines"), "-inf", now, "LIMIT", "0", most)) do
        local receipt = stored:get(name)
        if not receipt or receipt.ends_at <= clock.now then
            if receipt and holds.of(WRITER):get(receipt.call_id) then
                lapse(name, receipt)
            else
                discard(name)
            end
        end
    end
end

return receipts
