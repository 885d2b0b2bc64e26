-- Writes all that a run has changed.
local integrity = require("integrity")
local journal = require("journal")
local queue = require("queue")
local ranking = require("ranking")
local store = require("store")
local sweep = require("sweep")

return function()
    integrity.note_booking()
    ranking.update()
    journal.close()
    queue.send_wakeups()
    sweep.schedule()
    store.flush()
end
