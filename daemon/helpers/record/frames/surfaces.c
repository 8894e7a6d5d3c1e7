/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/surfaces.h"

#include <string.h>

#include "include/present-mode.h"

void surfaces_init(Surfaces *surfaces) {
    *surfaces = (Surfaces){};
    TAILQ_INIT(&surfaces->list);
}

static void forget(Surfaces *surfaces, Surface *surface) {
    if (!surface)
        return;
    TAILQ_REMOVE(&surfaces->list, surface, link);
    surfaces->count--;
    free(surface);
}

void surfaces_clear(Surfaces *surfaces) {
    TAILQ_FOREACH_SAFE (surface, &surfaces->list, link)
        forget(surfaces, surface);
}

static Surface *add(Surfaces *surfaces, Api api) {
    Surface *surface = calloc(1, sizeof(*surface));

    if (!surface)
        return NULL;
    if (surfaces->count == SURFACES_MAX)
        forget(surfaces, TAILQ_LAST(&surfaces->list, SurfaceList));
    surface->api = api;
    TAILQ_INSERT_HEAD(&surfaces->list, surface, link);
    surfaces->count++;
    return surface;
}

typedef bool Match(const Surface *surface, const Event *event);

/* Returns the first matching surface of the event's API. With @count, it adds up all that match. */
static Surface *find(const Surfaces *surfaces, Match *match, const Event *event, size_t *count) {
    Surface *surface, *first = NULL;

    TAILQ_FOREACH (surface, &surfaces->list, link) {
        if (surface->api != event->api || !match(surface, event))
            continue;
        if (!count)
            return surface;
        first = first ?: surface;
        ++*count;
    }
    return first;
}

static bool has_handle(const Surface *surface, const Event *event) {
    FOREACH_ARRAY (handle, surface->handles, COUNT_OF(surface->handles))
        if (*handle && *handle == event->handle)
            return true;
    return false;
}

static bool has_window(const Surface *surface, const Event *event) {
    return surface->window && surface->window == event->window;
}

static bool is_in_creation(const Surface *surface, const Event *event) {
    return surface->creation.time;
}

static bool has_presented(const Surface *surface, const Event *event) {
    return surface->track.id;
}

/* Such a surface existed before the attach, and its swapchain has been destroyed since. */
static bool is_between_swapchains(const Surface *surface, const Event *event) {
    static const uint64_t none[COUNT_OF(surface->handles)];

    return !surface->window && memcmp(surface->handles, none, sizeof(none)) == 0;
}

static Surface *only(const Surfaces *surfaces, Match *match, const Event *event) {
    size_t count = 0;
    Surface *surface = find(surfaces, match, event, &count);

    return count == 1 ? surface : NULL;
}

static void forget_all(Surfaces *surfaces, Match *match, const Event *event) {
    for (Surface *surface; (surface = find(surfaces, match, event, NULL));)
        forget(surfaces, surface);
}

static Surface *give_handle(Surface *surface, uint64_t handle) {
    if (!surface)
        return NULL;

    size_t last = 0;
    while (last + 1 < COUNT_OF(surface->handles) && surface->handles[last])
        last++;
    memmove(surface->handles + 1, surface->handles, last * sizeof(handle));
    surface->handles[0] = handle;
    if (TAKE_AS(surface->creation.time, 0))
        surface->state = surface->creation.state;
    return surface;
}

static const char *mode_of_interval(int interval) {
    return interval == 0 ? "immediate" : interval > 0 ? "fifo" : "fifo-relaxed";
}

static const char *mode_of_vulkan(int mode) {
    static const char *const names[] = {"immediate", "mailbox", "fifo", "fifo-relaxed"};

    return (unsigned)mode < COUNT_OF(names) ? names[mode] : "other";
}

static const char *name_window_system(WindowSystem system) {
    static const char *const names[WINDOW_SYSTEMS] = {
        [WINDOW_SYSTEM_WAYLAND] = "wayland",   [WINDOW_SYSTEM_XCB] = "x11",
        [WINDOW_SYSTEM_XLIB] = "x11",          [WINDOW_SYSTEM_DISPLAY] = "display",
        [WINDOW_SYSTEM_HEADLESS] = "headless",
    };

    return system < WINDOW_SYSTEMS ? names[system] : NULL;
}

static int begin_creation(Surfaces *surfaces, const Event *event) {
    Surface *surface = find(surfaces, has_window, event, NULL);
    bool vulkan = event->api == API_VULKAN;

    /* The event's handle is the swapchain that the new one replaces. */
    if (!surface && vulkan)
        surface =
            find(surfaces, has_handle, event, NULL) ?: only(surfaces, is_between_swapchains, event);
    if (!surface && !(surface = add(surfaces, event->api)))
        return -ENOMEM;

    surface->window = event->window;
    surface->x11_window = vulkan ? event->x11_window : 0;
    surface->window_system = vulkan ? name_window_system(event->kind) : NULL;
    surface->creation.time = event->time;
    surface->creation.tid = event->tid;
    surface->creation.state =
        (SurfaceState){event->width, event->height, vulkan ? mode_of_vulkan(event->mode) : NULL};
    return 0;
}

/* A program asks for a new swapchain's images before it can use the swapchain. The handle is
 * matched to a creation on the same thread if there is one, and to the oldest among those. */
static void finish_swapchain(Surfaces *surfaces, const Event *event) {
    Surface *surface, *best = NULL;

    if (find(surfaces, has_handle, event, NULL))
        return;

    TAILQ_FOREACH (surface, &surfaces->list, link) {
        if (surface->api != API_VULKAN || !surface->creation.time)
            continue;

        int closer =
            best ? (surface->creation.tid == event->tid) - (best->creation.tid == event->tid) : 1;
        if (closer > 0 || (closer == 0 && surface->creation.time < best->creation.time))
            best = surface;
    }
    give_handle(best, event->handle);
}

static void destroy_swapchain(Surfaces *surfaces, const Event *event) {
    Surface *surface = find(surfaces, has_handle, event, NULL);

    for (size_t i = 0; surface && i < COUNT_OF(surface->handles); i++)
        if (surface->handles[i] == event->handle)
            surface->handles[i] = 0;
}

static Surface *get_by_handle(Surfaces *surfaces, const Event *event) {
    Surface *surface = find(surfaces, has_handle, event, NULL);

    if (surface)
        return surface;

    /* A new EGLSurface belongs to the window that is being created, unless there are several. */
    if (event->api == API_EGL && !(surface = only(surfaces, is_in_creation, event)))
        forget_all(surfaces, is_in_creation, event);
    return give_handle(surface ?: add(surfaces, event->api), event->handle);
}

/* A swap interval applies to the current surface, and the probes cannot see which that is. The
 * interval is therefore believed only if the program has a single surface. */
static void infer_mode(Surfaces *surfaces, Surface *surface, const Event *event) {
    const char *mode = TAKE(surfaces->current_mode[event->api]);
    size_t count = !surface->track.id;
    Surface *other;

    if (!mode && surface->track.id)
        return;

    find(surfaces, has_presented, event, &count);
    if (count == 1 && mode) {
        surface->state.mode = mode;
        surface->mode_inferred = true;
    } else if (count > 1) {
        TAILQ_FOREACH (other, &surfaces->list, link)
            if (other->api == event->api && (other->mode_inferred || mode))
                other->state.mode = NULL;
    }
}

static int present(Surfaces *surfaces, const Event *event, Surface **presented) {
    /* No window has the handle 0, so such a call fails and shows nothing. */
    if (!event->handle)
        return 0;

    Surface *surface = get_by_handle(surfaces, event);
    if (!surface)
        return -ENOMEM;

    infer_mode(surfaces, surface, event);
    if (event->role == ROLE_PRESENT_VULKAN && event->mode > 0)
        surface->state.mode = mode_of_vulkan(event->mode - 1);
    TAILQ_REMOVE(&surfaces->list, surface, link);
    TAILQ_INSERT_HEAD(&surfaces->list, surface, link);
    *presented = surface;
    return 0;
}

int surfaces_follow(Surfaces *surfaces, const Event *event, Surface **presented) {
    Surface *surface;

    *presented = NULL;
    switch (event->role) {
    case ROLE_PRESENT:
    case ROLE_PRESENT_STUB:
    case ROLE_PRESENT_VENDOR:
    case ROLE_PRESENT_VULKAN:
        return present(surfaces, event, presented);
    case ROLE_SURFACE_CREATE:
    case ROLE_SWAPCHAIN_CREATE:
        return event->window ? begin_creation(surfaces, event) : 0;
    case ROLE_SWAPCHAIN_IMAGES:
        finish_swapchain(surfaces, event);
        break;
    case ROLE_SWAPCHAIN_DESTROY:
        destroy_swapchain(surfaces, event);
        break;
    case ROLE_SURFACE_DESTROY:
        forget(surfaces,
               find(surfaces, has_handle, event, NULL) ?: only(surfaces, is_in_creation, event));
        break;
    case ROLE_WINDOW_DESTROY:
        if ((surface = find(surfaces, has_window, event, NULL)))
            forget(surfaces, surface);
        else
            forget_all(surfaces, is_between_swapchains, event);
        break;
    case ROLE_WINDOW_RESIZE:
        if ((surface = find(surfaces, has_window, event, NULL))) {
            surface->state.width = surface->creation.state.width = event->width;
            surface->state.height = surface->creation.state.height = event->height;
        }
        break;
    case ROLE_INTERVAL:
        surfaces->current_mode[event->api] = mode_of_interval(event->mode);
        break;
    case ROLE_INTERVAL_DISPLAY:
        /* EGL has no negative intervals, and raises one to 0. */
        surfaces->current_mode[event->api] = mode_of_interval(MAX(event->mode, 0));
        break;
    case ROLE_INTERVAL_DRAWABLE:
        if (event->handle && (surface = get_by_handle(surfaces, event))) {
            surfaces->current_mode[event->api] = NULL;
            surface->state.mode = mode_of_interval(event->mode);
            surface->mode_inferred = false;
        }
        break;
    default:
        break;
    }
    return 0;
}
