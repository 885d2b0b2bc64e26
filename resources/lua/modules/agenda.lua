-- A binary heap of events, each an array that starts with its time.
local agenda = {}

function agenda.add(heap, event)
    local place = #heap + 1
    while place > 1 do
        local parent = (place - place % 2) / 2
        if heap[parent][1] <= event[1] then
            break
        end
        heap[place], place = heap[parent], parent
    end
    heap[place] = event
end

-- Removes and returns the earliest event, which is heap[1].
function agenda.take_first(heap)
    local size = #heap - 1
    local first, last, place = heap[1], heap[size + 1], 1
    heap[size + 1] = nil
    while place * 2 <= size do
        local child = place * 2
        if child < size and heap[child + 1][1] < heap[child][1] then
            child = child + 1
        end
        if last[1] <= heap[child][1] then
            break
        end
        heap[place], place = heap[child], child
    end
    if size > 0 then
        heap[place] = last
    end
    return first
end

return agenda
