/* SPDX-License-Identifier: MIT */
#include "agent/client/doctor.h"

#include <libgen.h>
#include <string.h>
#include <sys/statvfs.h>

#include "agent/client/private-daemon.h"
#include "daemon/common/bus-loop.h"

/* This is room for a few hours of frames. */
#define FREE_MB_MIN 200

#define TRAY_BUS_NAME "org.kde.StatusNotifierWatcher"

/* Moves the elements of @more to @checks, and deletes @more. */
static void append(cJSON *checks, cJSON *more) {
    while (more && more->child)
        cJSON_AddItemToArray(checks, cJSON_DetachItemFromArray(more, 0));
    cJSON_Delete(more);
}

static void check_bus(cJSON *checks) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;
    _cleanup_(bus_closep) DBusConnection *bus = dbus_bus_get_private(DBUS_BUS_SYSTEM, &error);
    Reason why;

    if (bus) {
        dbus_connection_set_exit_on_disconnect(bus, false);
        checks_add(checks, "bus", CHECK_OK, "The system bus answers.");
    } else {
        reason_set(&why, REASON_BUS_UNAVAILABLE, "%s", error.message);
        checks_add_reason(checks, "bus", CHECK_WARNING, &why);
    }
}

/* A missing daemon is only a warning, because `run` and `attach` work without it. Sets @directory
 * to where captures go. */
static void check_daemon(cJSON *checks, Link *link, char directory[PATH_MAX]) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    Reason why;

    private_capture_directory(directory);
    if (!link->connection) {
        reason_set(&why, REASON_DAEMON_NOT_RUNNING,
                   "auto-detect is unavailable, but `run` and `attach` work");
        checks_add_reason(checks, "daemon", CHECK_WARNING, &why);
        return;
    }
    if (link_get_properties(link, &properties, &why) < 0) {
        checks_add_reason(checks, "daemon", CHECK_FAILED, &why);
        link_close(link);
        return;
    }

    const char *version = json_string(properties, "Version");
    snprintf(directory, PATH_MAX, "%s", json_string(properties, "CaptureDirectory"));
    reason_set(&why, REASON_VERSION_MISMATCH, "%s and " GFXMON_VERSION, version);
    if (strcmp(version, GFXMON_VERSION) != 0)
        checks_add_reason(checks, "daemon", CHECK_WARNING, &why);
    else
        checks_add(checks, "daemon", CHECK_OK, "%s %s is running as process %.0f.",
                   link->private ? "A private gfxmond" : "gfxmond", version,
                   json_number(properties, "Pid"));
}

/* The directory does not exist before the first capture, so its nearest existing parent is
 * checked. */
static void check_disk(cJSON *checks, const char *directory) {
    char path[PATH_MAX];
    struct statvfs disk;
    Reason why;
    int r;

    COPY_STRING(path, directory);
    for (char *place = path;
         (r = statvfs(place, &disk)) < 0 && errno == ENOENT && strlen(place) > 1;)
        place = dirname(place);

    unsigned long free_mb = r < 0 ? 0 : disk.f_bavail * disk.f_frsize >> 20;
    if (r < 0 || disk.f_flag & ST_RDONLY)
        reason_set_errno(&why, REASON_CAPTURE_UNWRITABLE, r < 0 ? errno : EROFS, "%s", directory);
    else
        reason_set(&why, REASON_DISK_SPACE_LOW, "%lu MiB for %s", free_mb, directory);

    if (why.code == REASON_DISK_SPACE_LOW && free_mb >= FREE_MB_MIN)
        checks_add(checks, "disk", CHECK_OK, "%lu MiB are free for %s.", free_mb, directory);
    else
        checks_add_reason(
            checks, "disk",
            why.code == REASON_DISK_SPACE_LOW && free_mb ? CHECK_WARNING : CHECK_FAILED, &why);
}

static void check_tray(cJSON *checks) {
    Reason why;

    /* Without the variable, libdbus would start a new session bus for any X display. */
    _cleanup_(bus_closep) DBusConnection *bus =
        getenv("DBUS_SESSION_BUS_ADDRESS") ? dbus_bus_get_private(DBUS_BUS_SESSION, NULL) : NULL;
    if (!bus) {
        checks_add(checks, "tray", CHECK_SKIPPED,
                   "There is no session bus, so this is not a desktop session.");
        return;
    }

    dbus_connection_set_exit_on_disconnect(bus, false);
    reason_set(&why, REASON_NO_TRAY, "no program owns the bus name " TRAY_BUS_NAME);
    if (dbus_bus_name_has_owner(bus, TRAY_BUS_NAME, NULL))
        checks_add(checks, "tray", CHECK_OK, "The desktop has a tray.");
    else
        checks_add_reason(checks, "tray", CHECK_WARNING, &why);
}

static void ask_daemon(cJSON *checks, Link *link, const ProcessChoice *choice) {
    cJSON *more = NULL;
    Reason why;

    if (link_call(link, "Check", &more, &why) < 0)
        checks_add_reason(checks, "machine", CHECK_FAILED, &why);
    append(checks, TAKE(more));
    if (choice && link_diagnose(link, choice, &more, &why) < 0)
        checks_add_reason(checks, "process", CHECK_FAILED, &why);
    append(checks, more);
}

/* If sudo refuses, the checks that need no root still run. */
static void check_without_daemon(cJSON *checks, const ProcessChoice *choice) {
    ProcessChoice own = choice ? *choice : (ProcessChoice){};
    Reason why, refusal;
    bool is_refused = choice && choice_resolve_own(&own, &refusal) < 0;
    pid_t pid = is_refused ? 0 : own.pid;
    cJSON *more = NULL;

    if (private_daemon_check(pid, true, &more, &why) < 0) {
        checks_add_reason(checks, "sudo", CHECK_FAILED, &why);
        private_daemon_check(pid, false, &more, &why);
    }
    append(checks, more);
    if (is_refused)
        checks_add_reason(checks, "process", CHECK_FAILED, &refusal);
}

void doctor_check(cJSON *checks, const ProcessChoice *choice) {
    _cleanup_(link_close) Link link = {};
    char directory[PATH_MAX];
    Reason why;

    if (choice)
        private_daemon_find_or_system(&link, choice, &why);
    else
        link_open_system(&link, &why);

    check_bus(checks);
    check_daemon(checks, &link, directory);
    check_disk(checks, directory);
    check_tray(checks);
    if (link.connection)
        ask_daemon(checks, &link, choice);
    else
        check_without_daemon(checks, choice);
}
