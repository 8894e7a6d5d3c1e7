function love.conf(game)
    game.window.title = "Paper Kite"
    game.window.width, game.window.height = 160, 120
    game.window.vsync = 0
end
