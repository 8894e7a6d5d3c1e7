/* SPDX-License-Identifier: MIT */
/* Tying X11's requests to present calls, against simulated drivers with queues of any depth. */
#include "tests/unit/unit.h"

#include "daemon/helpers/record/x11/requests.h"

#define WINDOWS 3
#define IMAGES_MAX 8
#define STEPS 1500
#define GAMES 300

#define GAME_TID 1

typedef struct Chain {
    unsigned images, called, sent;
    bool is_busy[IMAGES_MAX];
    unsigned image_of[STEPS]; /* these two are by frame */
    int64_t called_ns[STEPS];
} Chain;

typedef struct Game {
    Requests requests;
    RecentPresents presents;
    Chain chains[WINDOWS];
    int64_t now_ns;
    int64_t calls_from_ns, requests_from_ns; /* when each of the two probes was placed */
    bool knows_windows;
    unsigned seed;
} Game;

static Game game;

static unsigned pick(unsigned count) {
    return (unsigned)rand_r(&game.seed) % count;
}

/* Presents an image that is free, if there is one. */
static void call(unsigned window, bool in_rotation) {
    Chain *chain = &game.chains[window];
    unsigned image = in_rotation ? chain->called % chain->images : pick(chain->images);

    if (TAKE_AS(chain->is_busy[image], true))
        return;
    chain->image_of[chain->called] = image;
    chain->called_ns[chain->called++] = game.now_ns;
    if (game.now_ns >= game.calls_from_ns)
        recent_add(&game.presents, window + 1, game.knows_windows ? window + 1 : 0,
                   &(Event){game.now_ns, {window + 1}, GAME_TID, .image = image + 1});
}

static void add_request(uint32_t tid, uint32_t window, uint32_t pixmap, uint32_t serial) {
    requests_add(
        &game.requests,
        &(Event){game.now_ns, .tid = tid, .has_vsync = true, .x11 = {window, pixmap, serial}},
        &game.presents, 0);
}

static void send_oldest(unsigned window) {
    Chain *chain = &game.chains[window];

    if (chain->sent == chain->called)
        return;

    unsigned image = chain->image_of[chain->sent++];
    chain->is_busy[image] = false;
    if (game.now_ns >= game.requests_from_ns)
        add_request(GAME_TID + 1 + window, window + 1, 100 * window + 3 * image, chain->sent);
}

/* Plays a game of @windows, and returns the share of its requests that are tied. None is wrong. */
static double play(unsigned seed, unsigned windows, bool knows_windows) {
    size_t tied = 0;

    memset(&game, 0, sizeof(game));
    game.seed = seed;
    game.knows_windows = knows_windows;
    game.calls_from_ns = pick(100);
    game.requests_from_ns = pick(100);
    FOREACH_ARRAY (chain, game.chains, windows)
        chain->images = 2 + pick(IMAGES_MAX - 1);

    unsigned calls_percent = 30 + pick(60);
    bool in_rotation = pick(2), in_step = pick(2);
    for (game.now_ns = 1; game.now_ns < STEPS; game.now_ns++) {
        unsigned window = in_step ? game.now_ns % windows : pick(windows);

        if (pick(100) < calls_percent)
            call(window, in_rotation);
        else
            send_oldest(window);
    }

    FOREACH_ARRAY (request, game.requests.items, game.requests.total) {
        if (!request->surface)
            continue;
        assert_int_equal(request->surface, request->window);
        assert_int_equal(request->present_ns,
                         game.chains[request->window - 1].called_ns[request->serial - 1]);
        tied++;
    }
    return (double)tied / (double)game.requests.total;
}

static void test_a_queue_of_any_depth_is_tied_after_a_late_attach(void **state) {
    for (unsigned seed = 0; seed < GAMES; seed++)
        assert_true(play(seed, 1, false) > 0.85);
}

static void test_several_queues_are_never_mixed_up(void **state) {
    for (unsigned seed = 0; seed < GAMES; seed++) {
        play(seed, WINDOWS, false);
        assert_true(play(seed, WINDOWS, true) > 0.7);
    }
}

static void test_only_the_first_request_after_a_call_belongs_to_it(void **state) {
    memset(&game, 0, sizeof(game));
    recent_add(&game.presents, 1, 0, &(Event){++game.now_ns, .tid = GAME_TID});
    for (uint32_t serial = 1; serial <= 2; serial++) {
        game.now_ns++;
        add_request(GAME_TID, 7, 8, serial);
    }
    assert_int_equal(game.requests.items[0].surface, 1);
    assert_int_equal(game.requests.items[1].surface, 0);
}

static void test_a_serial_number_that_two_swapchains_await_is_in_doubt(void **state) {
    X11Report report = {X11_DISPLAYED, 7, 1, 15};

    memset(&game, 0, sizeof(game));
    for (game.now_ns = 10; game.now_ns <= 30; game.now_ns += 10)
        add_request(GAME_TID, 7, 8, 1);
    assert_ptr_equal(requests_take_report(&game.requests, &report), &game.requests.items[0]);
    report.time_ns = 35;
    assert_null(requests_take_report(&game.requests, &report));
    assert_null(requests_take_report(&game.requests, &report));
}

static void test_a_request_from_before_the_helper_listened_raises_no_doubt(void **state) {
    memset(&game, 0, sizeof(game));
    for (game.now_ns = 0; game.now_ns < 3; game.now_ns++)
        add_request(GAME_TID, 7, 8, 1 + game.now_ns % 2);
    assert_non_null(requests_take_report(&game.requests, &(X11Report){X11_DISPLAYED, 7, 2, 5}));
    assert_ptr_equal(requests_take_report(&game.requests, &(X11Report){X11_DISPLAYED, 7, 1, 6}),
                     &game.requests.items[2]);
}

UNIT_MAIN(TEST(test_a_queue_of_any_depth_is_tied_after_a_late_attach),
          TEST(test_several_queues_are_never_mixed_up),
          TEST(test_only_the_first_request_after_a_call_belongs_to_it),
          TEST(test_a_serial_number_that_two_swapchains_await_is_in_doubt),
          TEST(test_a_request_from_before_the_helper_listened_raises_no_doubt))
