/* SPDX-License-Identifier: MIT */
/* A library of a few kilobytes whose functions call each other as those of Lua do. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define APART __attribute__((noinline, visibility("hidden")))

const char lua_ident[] = "$LuaVersion: Lua 5.4.0 ";

APART void sweep(volatile int *state) {
    *state = 0;
}

APART void step(volatile int *state) {
    while (*state)
        sweep(state);
}

APART void execute(volatile int *state) {
    while (state[1]) {
        state[2] = state[3] * state[4] + state[5] / state[6] - state[7] % state[8];
        step(state);
    }
}

int lua_gc(volatile int *state) {
    step(state);
    return *state;
}

int lua_call(volatile int *state) {
    execute(state);
    return *state;
}

/* Only the start of the next function shows where one ends. */
void lua_close(void) {
}
