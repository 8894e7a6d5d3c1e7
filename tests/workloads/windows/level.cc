// SPDX-License-Identifier: MIT
// The tests build this with Microsoft's conventions, and look its addresses up. It never runs.
#define INLINED __attribute__((always_inline))
#define KEPT __attribute__((noinline))

volatile int sink;

namespace game {

struct Tile {};

INLINED inline void mix(int value) {
    sink = sink * value;
}

template <typename Item, int SIZE> struct Pool {
    KEPT Pool() {
        sink = SIZE;
    }

    KEPT void operator()(int rounds) {
        sink = 1;
        refill(rounds);
    }

    INLINED void refill(int rounds) {
        sink = 2;
        mix(rounds);
        sink = 3;
    }
};

template <typename Task> KEPT void once(Task task) {
    sink = task();
}

KEPT static void load(int rounds) {
    Pool<Tile, 16> pool;

    pool(rounds);
    mix(rounds);
}

} // namespace game

extern "C" int start() {
    game::load(sink);
#ifdef WITH_LAMBDA
    game::once([] { return sink; });
#endif
    return sink;
}
