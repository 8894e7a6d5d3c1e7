// SPDX-License-Identifier: MIT
// A small C++ game that stutters on purpose, and is shipped stripped. `dungeon ROUNDS` has each
// kind of stall that many times, and prints "FRAME CAUSE FUNCTION" for each. The functions are of
// the kinds that C++ programs have: methods, templates, lambdas, and inlined ones that have no
// symbol.
#include <GL/glx.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

using Clock = std::chrono::steady_clock;
using Moment = Clock::time_point;
using namespace std::chrono_literals;

static volatile double sink;

// This is a macro, so that the time counts for the function that uses it.
#define WORK_UNTIL(end)                          \
    while (Clock::now() < (end))                 \
        for (int step = 0; step < 20000; step++) \
    sink = sink * 0.5 + __LINE__

namespace physics {

struct Body {
    virtual ~Body() = default;
    virtual void collide(Moment end) = 0;
};

struct Ragdoll : Body {
    APART void collide(Moment end) override {
        WORK_UNTIL(end);
    }
};

template <typename Number> APART void integrate(Moment end) {
    WORK_UNTIL(end);
}

} // namespace physics

namespace ai {

class Planner {
  public:
    APART void think(Moment end) {
        score_moves(end);
        sink = 0;
    }

    APART void search(int depth, Moment end) {
        if (depth)
            search(depth - 1, end);
        else
            evaluate(end);
        sink = depth;
    }

  private:
    INLINED void score_moves(Moment end) {
        WORK_UNTIL(end);
    }

    APART static void evaluate(Moment end) {
        WORK_UNTIL(end);
    }
};

} // namespace ai

namespace {

INLINED void sort_sprites(Moment end) {
    std::vector<double> depths(4000);

    while (Clock::now() < end) {
        std::iota(depths.rbegin(), depths.rend(), 0);
        std::sort(depths.begin(), depths.end());
    }
}

APART void index_items(Moment end) {
    while (Clock::now() < end) {
        std::map<int, int> items;

        for (int i = 0; i < 2000; i++)
            items[i * 7919 % 2003] = i;
    }
}

} // namespace

struct Assets {
    std::mutex mutex;

    APART static void decode(Moment end) {
        WORK_UNTIL(end);
    }

    APART void fetch(Moment end) {
        std::promise<void> has_lock;
        std::thread loader([&] {
            std::lock_guard<std::mutex> held(mutex);

            has_lock.set_value();
            decode(end);
        });

        has_lock.get_future().wait();
        std::lock_guard<std::mutex> held(mutex);
        loader.join();
    }
};

struct Network {
    INLINED static void await_server(Moment end) {
        std::this_thread::sleep_until(end);
    }
};

APART void run_scripts(Moment end) {
    std::function<void()> script = [end] { WORK_UNTIL(end); };

    std::async(std::launch::async, script).get();
}

APART void update(Moment end) {
    WORK_UNTIL(end);
}

struct Stall {
    const char *truth;
    void (*run)(Moment end);
};

static const Stall stalls[] = {
    {"cpu physics::Ragdoll::collide",
     [](Moment end) { std::unique_ptr<physics::Body>(new physics::Ragdoll)->collide(end); }},
    {"cpu physics::integrate<float>", physics::integrate<float>},
    {"cpu ai::Planner::score_moves", [](Moment end) { ai::Planner().think(end); }},
    {"cpu ai::Planner::evaluate", [](Moment end) { ai::Planner().search(60, end); }},
    {"cpu (anonymous namespace)::sort_sprites", [](Moment end) { sort_sprites(end); }},
    {"cpu (anonymous namespace)::index_items", index_items},
    {"cpu Assets::decode", [](Moment end) { Assets().fetch(end); }},
    {"sleep Network::await_server", [](Moment end) { Network::await_server(end); }},
    {"cpu run_scripts::{lambda}::operator()", run_scripts},
};

static Window open_window(Display *display) {
    int attributes[] = {GLX_RGBA, GLX_DOUBLEBUFFER, None};
    XVisualInfo *visual = glXChooseVisual(display, DefaultScreen(display), attributes);
    XSetWindowAttributes settings = {};

    settings.colormap =
        XCreateColormap(display, DefaultRootWindow(display), visual->visual, AllocNone);
    Window window =
        XCreateWindow(display, DefaultRootWindow(display), 0, 0, 64, 64, 0, visual->depth,
                      InputOutput, visual->visual, CWColormap, &settings);
    XMapWindow(display, window);
    usleep(1000 * atoi(getenv("HEAD_START_MS") ?: "0"));
    glXMakeCurrent(display, window, glXCreateContext(display, visual, nullptr, True));
    return window;
}

int main(int argc, char **argv) {
    const long every = 30, kinds = std::size(stalls);
    Display *display = XOpenDisplay(nullptr);

    if (argc != 2 || !display)
        return EXIT_FAILURE;

    Window window = open_window(display);
    for (long frame = 0; frame < (atol(argv[1]) * kinds + 2) * every - 1; frame++) {
        Moment start = Clock::now();
        long number = frame / every - 1;

        update(start + 500us);
        if (number >= 0 && frame % every == every - 1) {
            stalls[number % kinds].run(start + 25ms + number * 17 % 56 * 1ms);
            printf("%ld %s\n", frame, stalls[number % kinds].truth);
        }
        std::this_thread::sleep_until(start + 4ms);
        glClear(GL_COLOR_BUFFER_BIT);
        glXSwapBuffers(display, window);
    }
}
