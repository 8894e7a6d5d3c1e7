// SPDX-License-Identifier: MIT
// The tests of `gfxmon symbolize` build this in many ways, and look its addresses up. It never runs.
#include <mutex>

volatile int sink;
std::mutex guard;

static inline __attribute__((always_inline)) void mix(int value) {
    sink = sink * value + VARIANT;
}

namespace world {

struct Terrain {
    __attribute__((always_inline)) void erode(int rounds) {
        while (rounds--)
            mix(rounds);
    }

    __attribute__((noinline)) void build(int rounds) {
        std::lock_guard<std::mutex> held(guard);

        erode(rounds);
    }
};

} // namespace world

extern "C" __attribute__((noinline)) void nir_optimize(int rounds) {
    mix(rounds);
}

// This function has no size, as is common in assembly.
asm(".text; .type spin_pause, @function; spin_pause: pause; ret");

template <typename Task> static inline __attribute__((always_inline)) void once(Task task) {
    task(sink);
}

int main(int argc, char **) {
    auto load = [](int rounds) __attribute__((always_inline)) {
        world::Terrain().build(rounds);
    };

    once(load);
    nir_optimize(argc);
}
