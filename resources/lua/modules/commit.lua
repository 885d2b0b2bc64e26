-- Writes all that a script has changed call by call, for the scripts that are not a gateway's run.
local journal = require("journal")
local records = require("records")
local store = require("store")

return function()
    local last_call = journal.write(store.key("calls"))
    if last_call then
        store.set_meta("calls", last_call)
    end
    records.flush()
    store.flush()
end
