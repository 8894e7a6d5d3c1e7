-- This game stalls ROUNDS times in each of five ways, and prints "FRAME CAUSE FUNCTION" for each
-- stall. It runs on LuaJIT and on Lua 5.1 to 5.4.
local ROUNDS, STALL_MS, EVERY = tonumber(os.getenv("ROUNDS")), 60, 20
local frame, cells, world = 0, {}, {}

local function play(frames)
    for _ = 1, frames do
        present()
        frame = frame + 1
    end
end

local function plant(truth, stall)
    for _ = 1, ROUNDS do
        play(EVERY)
        print(frame .. " " .. truth)
        stall()
    end
end

local function simulate()
    local stop = now_ms() + STALL_MS
    repeat
        for i = 1, 20000 do
            cells[i % 97 + 0.5] = math.floor(math.sin(i) * 100)
        end
    until now_ms() > stop
end

local function finalise()
    if newproxy then
        getmetatable(newproxy(true)).__gc = simulate
    else
        setmetatable({}, {__gc = simulate})
    end
    collectgarbage()
    collectgarbage("stop")
end

local function collect()
    local stop = now_ms() + STALL_MS
    repeat
        collectgarbage()
    until now_ms() > stop
    collectgarbage("stop")
end

-- The loop is compiled before the collector is let loose on it. With the settings below, the first
-- allocation after a restart then takes a whole cycle.
local function litter()
    for i = 1, 200 do
        cells[1] = {i}
    end
end

local function allocate()
    local stop = now_ms() + STALL_MS
    repeat
        litter()
        collectgarbage("restart")
        litter()
        collectgarbage("stop")
    until now_ms() > stop
end

collectgarbage("stop")
play(60)
plant("cpu [Lua code]", simulate)
plant("cpu [Lua code]", finalise)
plant("cpu find_paths", function() find_paths(STALL_MS) end)

for _ = 1, 50 do
    for i = #world + 1, #world + 2000 do
        world[i] = {i}
    end
    play(1)
end
plant("gc [Lua code]", collect)

if _VERSION == "Lua 5.4" then
    collectgarbage("incremental", 200, 1000, 30)
else
    collectgarbage("setstepmul", _VERSION == "Lua 5.1" and 0 or 2 ^ 24)
end
plant("gc [Lua code]", allocate)
play(EVERY)
