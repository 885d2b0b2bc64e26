-- The steps of a run that go one by one.
local clock = require("clock")
local holds = require("holds")
local integrity = require("integrity")
local records = require("records")
local store = require("store")

local steps = {}

local writer, run, lists
local actions = {}
local uses_receipts = false

actions[Action.Admit] = function(fields)
    local request = AdmitStep.decode(fields)
    uses_receipts = uses_receipts or request.receipt
    return VerdictRow.encode(require("admit").serve(writer, request, lists))
end

local function note_signs(hold, step)
    local model, signs = "m:" .. hold.model, step.signs
    if not records.find(model) then
        return
    elseif signs.quota_is_spent then
        require("adaptive").quota_spent(model)
    elseif signs.pushed_back_with then
        require("adaptive").pushed_back(model, hold.admitted_at, signs.pushed_back_with, signs.retry_after)
    elseif step.bill.outcome <= Outcome.Estimated then
        require("adaptive").answered(model, hold.admitted_at, signs.first_token or 0)
    end
end

actions[Action.Settle] = function(fields)
    local step = SettleStep.decode(fields)
    if step.stored[1] then
        store.defer("HSET", "stored", unpack(step.stored))
    end
    if step.admission and (step.was_unchecked or run.has_lost_runs) then
        holds.open_late(writer, step.id, step.admission)
    elseif step.admission and holds.recover(writer, step.id, step.admission.hold) then
        require("audit").record_loss("Redis has dropped the records of calls in flight")
    end
    local hold = holds.close(writer, step.id, step.bill, step.story)
    if hold then
        note_signs(hold, step)
    end
end

actions[Action.Cancel] = function(fields)
    local step = CancelStep.decode(fields)
    if step.receipt then
        require("receipts").cancel(step.receipt, step.id)
    else
        holds.close(writer, step.id)
    end
end

actions[Action.Book] = function(fields)
    holds.book(BookStep.decode(fields))
end

-- Returns "more" if it has stopped at its allowance.
actions[Action.Abandon] = function(fields)
    return holds.abandon(writer, holds.MOST_PER_RUN, AbandonStep.decode(fields).admitted_by) >= holds.MOST_PER_RUN
        and "more"
end

actions[Action.Heartbeat] = function() end

actions[Action.Leave] = function()
    require("writers").leave(writer)
end

actions[Action.SettleReceipt] = function(fields)
    return ReceiptResult.encode(require("receipts").settle(SettleReceiptStep.decode(fields)))
end

actions[Action.Hint] = function(fields)
    require("adaptive").hinted(HintStep.decode(fields))
end

-- Returns a StepResult. A step that fails, fails alone.
local function take(step)
    local has_run, result = pcall(actions[step.action], step.fields)
    if has_run then
        return {fields = result}
    elseif type(result) ~= "table" then
        return {failure = tostring(result)}
    elseif result.damaged then
        return {damaged_record = result.damaged}
    end
    error(result, 0)
end

-- `summed` are the records that the run's sum has changed, and that are not in Redis yet.
function steps.take_all(own_writer, own_run, own_lists, summed)
    writer, run, lists = own_writer, own_run, own_lists
    records.adopt(summed)
    integrity.check_subjects()
    require("lease").all.loaded[writer] = {ends_at = clock.now + Schema.LeaseLength, sequence = run.sequence}
    if run.report ~= "" then
        store.defer("HSET", "reports", writer, run.report)
    end
    if run.stored[1] then
        store.defer("HSET", "stored", unpack(run.stored))
    end
    for _, ticket in ipairs(run.tickets) do
        require("queue").replace(writer, ticket)
    end
    local results = {}
    for index, step in ipairs(run.steps) do
        results[index] = take(step)
    end
    if uses_receipts then
        require("receipts").expire(0)
    end
    return results
end

return steps
