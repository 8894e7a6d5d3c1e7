/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/x11/requests.h"

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

/* A request's present call is among so many of the process's latest. */
#define CANDIDATES_MAX 64

/* A report is not about a request that was sent longer than this before it. */
#define REPORT_DELAY_MAX_NS (2 * NS_PER_S)

/* Returns the request that came @age requests before the latest, or NULL if it is forgotten. */
static Request *request_at(Requests *requests, size_t age) {
    return age < MIN(requests->total, REQUESTS_KEPT)
               ? &requests->items[(requests->total - 1 - age) % REQUESTS_KEPT]
               : NULL;
}

static Run find_run(Requests *requests) {
    Run run = {{request_at(requests, 0)}, 1};
    Request *request;

    for (size_t age = 1; run.count < REQUESTS_COMPARED && (request = request_at(requests, age));
         age++) {
        if (request->window != run.items[0]->window)
            continue;
        if (request->serial != run.items[run.count - 1]->serial - 1)
            break;
        run.items[run.count++] = request;
    }
    return run;
}

static void tie(Request *request, const RecentPresent *present) {
    request->surface = present->surface;
    request->present_ns = present->time_ns;
}

static bool may_share_window(const RecentPresent *present, const Request *request) {
    return !present->x11_window || present->x11_window == request->window;
}

/* Returns the latest present of the thread @tid, unless that call was for several swapchains. */
static const RecentPresent *find_call_of_thread(const RecentPresents *presents, uint32_t tid) {
    const RecentPresent *found = NULL, *present;

    for (size_t age = 0; age < CANDIDATES_MAX && (present = recent_at(presents, age)); age++) {
        if (present->tid != tid)
            continue;
        if (found)
            return present->time_ns == found->time_ns ? NULL : found;
        found = present;
    }
    return found;
}

/* Ties the latest request to its thread's latest present, if it is the first to follow that. */
static bool tie_by_thread(Requests *requests, const RecentPresents *presents, int64_t since_ns) {
    Request *request = request_at(requests, 0), *earlier;
    const RecentPresent *present = find_call_of_thread(presents, request->tid);

    if (!present || present->time_ns < since_ns || !may_share_window(present, request))
        return false;
    for (size_t age = 1; (earlier = request_at(requests, age)); age++)
        if (earlier->tid == request->tid) {
            if (earlier->time_ns >= present->time_ns)
                return false;
            break;
        }
    tie(request, present);
    return true;
}

/* A Guess is a swapchain's consecutive presents, which may be those of a run's requests. */
typedef struct Guess {
    const RecentPresent *items[REQUESTS_COMPARED];
    size_t count;
} Guess;

/*
 * Returns whether the guess's oldest present can belong to the request at the same place in @run.
 * An image is presented before it is sent, and cannot be presented again until then. A driver
 * creates the pixmaps of a swapchain one after another, so their ids are in the images' order.
 */
static bool is_possible(const Guess *guess, const Run *run) {
    size_t place = guess->count - 1;
    const RecentPresent *present = guess->items[place];
    const Request *request = run->items[place];

    for (size_t newer = 0; newer < place; newer++)
        if (COMPARE(guess->items[newer]->image, present->image) !=
            COMPARE(run->items[newer]->pixmap, request->pixmap))
            return false;
    for (size_t older = place + 1; older < run->count; older++)
        if (run->items[older]->pixmap == request->pixmap &&
            run->items[older]->time_ns > present->time_ns)
            return false;
    return present->image && present->time_ns <= request->time_ns &&
           may_share_window(present, request);
}

/*
 * Supposes that the run's newest request belongs to the present of @age, and follows both back in
 * time. Returns false if that is refuted. The guess is short if the earlier presents are unknown.
 */
static bool try_guess(Guess *guess, const Run *run, const RecentPresents *presents, size_t age,
                      int64_t since_ns) {
    const RecentPresent *newest = recent_at(presents, age), *present;

    guess->count = 0;
    while (guess->count < run->count && (present = recent_at(presents, age++)) &&
           present->time_ns >= since_ns) {
        if (present->surface != newest->surface || present->handle != newest->handle)
            continue;
        guess->items[guess->count++] = present;
        if (!is_possible(guess, run))
            return false;
    }
    return guess->count;
}

/* The truth is always among the guesses that are not refuted, so the only such guess is true. */
static void tie_by_order(const Run *run, const RecentPresents *presents, int64_t since_ns) {
    Guess guess, only = {};

    for (size_t age = 0; age < CANDIDATES_MAX; age++)
        if (try_guess(&guess, run, presents, age, since_ns)) {
            if (only.count)
                return;
            only = guess;
        }
    for (size_t i = 0; i < only.count && only.count == REQUESTS_COMPARED; i++)
        tie(run->items[i], only.items[i]);
}

Run requests_add(Requests *requests, const Event *event, const RecentPresents *presents,
                 int64_t since_ns) {
    requests->items[requests->total++ % REQUESTS_KEPT] =
        (Request){(int64_t)event->time, event->tid,        event->x11.window,
                  event->x11.pixmap,    event->x11.serial, event->has_vsync};

    Run run = find_run(requests);
    if (event->has_vsync && !tie_by_thread(requests, presents, since_ns) &&
        run.count == REQUESTS_COMPARED)
        tie_by_order(&run, presents, since_ns);
    return run;
}

/*
 * Each new swapchain counts from 1 again, so a window can have several requests with one serial
 * number. If more than one of those still awaits its report, none of them gets one. Frames are
 * shown in their order, so no request before a shown one is still waiting.
 */
Request *requests_take_report(Requests *requests, const X11Report *report) {
    Request *found = NULL, *request;
    size_t count = 0;

    for (size_t age = 0; (request = request_at(requests, age)); age++) {
        if (request->window != report->window)
            continue;
        if (found && request->was_shown)
            break;
        if (request->serial != report->serial || request->is_reported ||
            request->time_ns > report->time_ns ||
            request->time_ns + REPORT_DELAY_MAX_NS < report->time_ns)
            continue;
        request->is_reported = true;
        found = request;
        count++;
    }
    if (count != 1)
        return NULL;
    found->was_shown = report->outcome != X11_DROPPED;
    return found;
}
