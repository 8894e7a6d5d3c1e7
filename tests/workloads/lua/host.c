/* SPDX-License-Identifier: MIT */
/* This engine runs the Lua script that its first argument names, and gives it three functions. It
 * prints "waiting" and reads a line before it starts the script. */
#include <SDL2/SDL.h>
#include <err.h>

/* The build chooses the version of Lua, and the linter gets 5.4. */
#if __has_include(<lauxlib.h>)
#include <lauxlib.h>
#include <lualib.h>
#else
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#endif

#include "tests/workloads/spin.h"

static SDL_Window *window;

static int present(lua_State *lua) {
    SDL_GL_SwapWindow(window);
    SDL_Delay(3);
    return 0;
}

static int now_ms(lua_State *lua) {
    lua_pushnumber(lua, (double)clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);
    return 1;
}

static int find_paths(lua_State *lua) {
    work_for(luaL_checkinteger(lua, 1) * NS_PER_MS);
    return 0;
}

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();

    window = SDL_CreateWindow("lua", 0, 0, 64, 64, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window))
        errx(1, "%s", SDL_GetError());
    SDL_GL_SetSwapInterval(0);
    puts("waiting");
    fflush(stdout);
    getchar();

    luaL_openlibs(lua);
    lua_register(lua, "present", present);
    lua_register(lua, "now_ms", now_ms);
    lua_register(lua, "find_paths", find_paths);
    if (argc < 2 || luaL_dofile(lua, argv[1]))
        errx(1, "%s", argc < 2 ? "which script?" : lua_tostring(lua, -1));
    SDL_Quit();
    return 0;
}
