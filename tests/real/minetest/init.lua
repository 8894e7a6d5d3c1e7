-- This mod flies the player over the land and turns the view, so that the map keeps loading.
local SPEED, HEIGHT, TURN = 4, 8, 0.4
local elapsed, ground = 0, 0

minetest.register_on_joinplayer(function(player)
    player:set_physics_override({gravity = 0})
end)

minetest.register_globalstep(function(seconds)
    for _, player in ipairs(minetest.get_connected_players()) do
        elapsed = elapsed + seconds
        ground = minetest.get_spawn_level(SPEED * elapsed, 0) or ground
        player:set_pos({x = SPEED * elapsed, y = ground + HEIGHT, z = 0})
        player:set_look_horizontal(TURN * elapsed)
        player:set_look_vertical(0.5)
    end
end)
