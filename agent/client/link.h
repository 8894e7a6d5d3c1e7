/* SPDX-License-Identifier: MIT */
/* A Link is a connection to a daemon: to the system's over the system bus, or directly to a private
 * one. Calls block, and results arrive as cJSON. The tray and the window use remote.h for calls
 * that must not block. */
#pragma once

#include <sys/types.h>

#include "agent/client/choice.h"
#include "daemon/common/bus-json.h"
#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"

/* When the daemon has gone, the handler is called with the @name "Disconnected" and a NULL
 * @value. */
typedef void SignalHandler(void *data, const char *name, const cJSON *value);

typedef struct Link {
    DBusConnection *connection;
    bool private;
    bool may_prompt;       /* polkit may ask for a password, and calls wait for the answer */
    char daemon_name[256]; /* signals from any other sender on the bus are ignored */
    SignalHandler *handler;
    void *data;
} Link;

/* These fail with DAEMON_NOT_RUNNING if there is no such daemon. link_start_system() first asks the
 * bus to start the service; use it for commands that cannot work without a daemon. */
int link_open_system(Link *link, Reason *why);
int link_start_system(Link *link, Reason *why);
int link_open_private(Link *link, pid_t tree, Reason *why);
void link_close(Link *link);

/* Calls a method that takes no argument. @result may be NULL; otherwise the caller deletes
 * *@result. */
int link_call(Link *link, const char *method, cJSON **result, Reason *why);

/* Translates a pid from this process's pid namespace to the daemon's. A pid that names no process
 * here is left unchanged, because the user may have copied it from the daemon's output. */
int link_resolve_pid(Link *link, pid_t *pid, Reason *why);

/* The options of Attach and BeginRun. Those that are zero are not sent. */
typedef struct ProfileOptions {
    const char *counters;
    bool input_latency;
    bool force;      /* only for Attach */
    double duration; /* likewise, in seconds */
} ProfileOptions;

int link_attach(Link *link, const ProcessChoice *choice, const ProfileOptions *options,
                cJSON **capture, Reason *why);
int link_detach(Link *link, const ProcessChoice *choice, cJSON **capture, Reason *why);

int link_diagnose(Link *link, const ProcessChoice *choice, cJSON **checks, Reason *why);

/* Asks the daemon to record the descendants of this process. *@run is the id of the run. */
int link_begin_run(Link *link, const ProfileOptions *options, cJSON **run, Reason *why);

int link_set_ignored(Link *link, const char *pattern, bool ignore, Reason *why);
/* Adds the number of captures that received the mark to *@captures. */
int link_mark(Link *link, const char *text, unsigned *captures, Reason *why);

/* Has process @pid of this run profiled, although it has loaded no driver. */
int link_add_to_run(Link *link, pid_t pid, Reason *why);

int link_get_properties(Link *link, cJSON **properties, Reason *why);
int link_set_auto(Link *link, bool on, Reason *why);

/* After this call, @event passes the daemon's signals to @handler. */
int link_subscribe(Link *link, sd_event *event, SignalHandler *handler, void *data, Reason *why);
