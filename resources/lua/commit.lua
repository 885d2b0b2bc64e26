-- Writes all that a run has changed.
local integrity = require("integrity")
local journal = require("journal")
local ledger = require("ledger")
local queue = require("queue")
local store = require("store")
local sweep = require("sweep")

return function()
    integrity.note_booking()
    ledger.rank()
    journal.close()
    queue.send_wakeups()
    sweep.schedule()
    store.flush()
end
