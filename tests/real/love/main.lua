-- A kite flies until the game is ended. Now and then the script works or sleeps for a whole frame,
-- and prints the cause and the frame's number.
local PERIOD, STALL_S = 80, 0.15
local frame, wind = 0, 0

local function forecast_wind()
    local finish = love.timer.getTime() + STALL_S
    while love.timer.getTime() < finish do
        for step = 1, 10000 do wind = math.cos(wind + step) end
    end
end

function love.update()
    if frame >= PERIOD and frame % PERIOD == 0 then
        forecast_wind()
        io.stderr:write(("planted cpu %d\n"):format(frame))
    elseif frame >= PERIOD and frame % PERIOD == PERIOD / 2 then
        love.timer.sleep(STALL_S)
        io.stderr:write(("planted sleep %d\n"):format(frame))
    end
    love.timer.sleep(0.01)
    frame = frame + 1
end

function love.draw()
    love.graphics.circle("fill", frame % 160, 60 + 20 * wind, 15, 4)
end
