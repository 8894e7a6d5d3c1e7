/* SPDX-License-Identifier: MIT */
#include "daemon/screens/viewer.h"

#include <string.h>
#include <sys/sysmacros.h>
#include <systemd/sd-device.h>
#include <systemd/sd-login.h>

#include "daemon/common/clock.h"

#define DRM_MAJOR 226
#define LOGIND_SEATS "/run/systemd/seats"

/* A card that udev has not assigned to a seat belongs to the first one. */
static void find_seat(ViewedScreen *viewed) {
    _cleanup_(sd_device_unrefp) sd_device *card = NULL;
    const char *seat;

    if (sd_device_new_from_devnum(&card, 'c', makedev(DRM_MAJOR, viewed->screen.card)) < 0)
        return;

    int r = sd_device_get_property_value(card, "ID_SEAT", &seat);
    if (r >= 0 || r == -ENOENT)
        COPY_STRING(viewed->seat, r >= 0 ? seat : "seat0");
}

static int check_owner(ViewedScreen *viewed, uid_t owner, Reason *why) {
    uid_t active;

    if (access(LOGIND_SEATS, F_OK) < 0 && errno == ENOENT)
        return viewed->screen.server_uid == owner
                   ? 0
                   : reason_set(why, REASON_NO_SCREEN_UPDATES,
                                "the display server runs as another user, and there is no logind "
                                "to tell whose session it shows");

    if (!viewed->seat[0])
        find_seat(viewed);
    if (sd_seat_get_active(viewed->seat, NULL, &active) < 0 || active != owner)
        return reason_set(why, REASON_NO_SCREEN_UPDATES,
                          "the capture's user did not have the active session on that screen");
    return 0;
}

static const ViewedScreen *find_screen(const Viewer *viewer, const Screen *screen) {
    FOREACH_ARRAY (viewed, viewer->list, viewer->count)
        if (viewed->screen.since == screen->since &&
            strncmp(viewed->screen.name, screen->name, SCREEN_NAME_SIZE) == 0)
            return viewed;
    return NULL;
}

static ScreenReading reading_between(const Screen *before, const Screen *now, int64_t time_ns) {
    ScreenReading reading = {
        .period_ns = now->period_ns,
        .is_variable = now->is_variable,
        .flips_per_s = (float)((double)(now->flips - before->flips) * NS_PER_S / (double)time_ns),
    };

    COPY_STRING(reading.name, now->name);
    return reading;
}

int viewer_look(Viewer *viewer, uid_t owner, const Screen *screens, size_t count,
                ScreenReadings *readings, Reason *why) {
    Viewer earlier = TAKE_AS(*viewer, (Viewer){readings->time_ns});
    bool has_flipped = false;

    reason_set(why, REASON_NO_SCREEN_UPDATES, "%s",
               count ? "the program's display server flipped no screen. Xorg never does for a "
                       "plain window"
                     : "the servers that the program is connected to flipped no screen and waited "
                       "for none. Xvfb, proxies, and remote or nested servers never do, nor does "
                       "Xorg on NVIDIA's driver");
    FOREACH_ARRAY (screen, screens, count) {
        const ViewedScreen *before = find_screen(&earlier, screen);
        ViewedScreen viewed = before ? *before : (ViewedScreen){};

        viewed.screen = *screen;
        if (check_owner(&viewed, owner, why) < 0)
            continue;
        viewer->list[viewer->count++] = viewed;

        if (!before) {
            reason_set(why, REASON_NO_SCREEN_UPDATES, SCREENS_TOO_BRIEF);
        } else if (screen->events > before->screen.events) {
            readings->list[readings->count++] =
                reading_between(&before->screen, screen, viewer->time_ns - earlier.time_ns);
            has_flipped |= screen->flips > before->screen.flips;
        }
    }
    return has_flipped ? 0 : -ECANCELED;
}
