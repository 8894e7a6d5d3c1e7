/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/x11/screen.h"

#include <string.h>
#include <xcb/composite.h>
#include <xcb/randr.h>
#include <xcb/xcbext.h>

#include "daemon/common/macros.h"

#define XWAYLAND "XWAYLAND"

/* Sends a request and waits for its reply, which the caller must free. An error gives NULL. */
#define ASK(connection, request, ...) \
    xcb_##request##_reply(connection, xcb_##request(connection, __VA_ARGS__), NULL)

static bool has_extension(xcb_connection_t *connection, xcb_extension_t *extension) {
    const xcb_query_extension_reply_t *reply = xcb_get_extension_data(connection, extension);

    return reply && reply->present;
}

void screen_init(Screen *screen, xcb_connection_t *connection) {
    *screen = (Screen){connection,
                       has_extension(connection, &xcb_composite_id) &&
                           has_extension(connection, &xcb_xfixes_id),
                       xcb_generate_id(connection)};
    if (screen->has_composite) {
        free(ASK(connection, composite_query_version, 0, 2));
        free(ASK(connection, xfixes_query_version, 2, 0));
    }
}

static bool has_output_of_xwayland(xcb_connection_t *connection) {
    xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root;

    free(ASK(connection, randr_query_version, 1, 3));
    _cleanup_(freep) xcb_randr_get_screen_resources_current_reply_t *resources =
        ASK(connection, randr_get_screen_resources_current, root);
    if (!resources || !resources->num_outputs)
        return false;

    _cleanup_(freep) xcb_randr_get_output_info_reply_t *output = ASK(
        connection, randr_get_output_info,
        *xcb_randr_get_screen_resources_current_outputs(resources), resources->config_timestamp);
    return output && output->name_len >= strlen(XWAYLAND) &&
           memcmp(xcb_randr_get_output_info_name(output), XWAYLAND, strlen(XWAYLAND)) == 0;
}

/* Xwayland has an extension of its name from 23.1 on. Before that, it names its outputs so. */
bool screen_is_xwayland(const Screen *screen) {
    return has_extension(screen->connection, &(xcb_extension_t){XWAYLAND}) ||
           (has_extension(screen->connection, &xcb_randr_id) &&
            has_output_of_xwayland(screen->connection));
}

/* Only a redirected window has a pixmap of its own that can be named. */
static bool is_redirected(const Screen *screen, xcb_window_t window) {
    xcb_connection_t *connection = screen->connection;
    _cleanup_(freep) xcb_generic_error_t *error = xcb_request_check(
        connection, xcb_composite_name_window_pixmap_checked(connection, window, screen->scratch));

    if (!error)
        xcb_free_pixmap(connection, screen->scratch);
    return !error;
}

/* A window's border clip is the part of it that is mapped, on the screen, and not covered. */
static X11Outcome judge_visibility(const Screen *screen, xcb_window_t window) {
    xcb_connection_t *connection = screen->connection;

    xcb_composite_create_region_from_border_clip(connection, screen->scratch, window);
    _cleanup_(freep) xcb_xfixes_fetch_region_reply_t *region =
        ASK(connection, xfixes_fetch_region, screen->scratch);
    if (!region)
        return X11_UNREPORTED;
    xcb_xfixes_destroy_region(connection, screen->scratch);
    return region->extents.width ? X11_DISPLAYED : X11_HIDDEN;
}

X11Outcome screen_judge_window(const Screen *screen, xcb_window_t window) {
    if (!screen->has_composite)
        return X11_DISPLAYED;

    for (xcb_window_t ancestor = window;;) {
        _cleanup_(freep) xcb_query_tree_reply_t *tree =
            ASK(screen->connection, query_tree, ancestor);

        if (!tree)
            return X11_UNREPORTED;
        if (is_redirected(screen, ancestor))
            return X11_REDIRECTED;
        if (!tree->parent || tree->parent == tree->root)
            return judge_visibility(screen, window);
        ancestor = tree->parent;
    }
}
