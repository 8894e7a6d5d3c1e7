/* SPDX-License-Identifier: MIT */
/* A connection to a daemon: the system's, or a private one. Calls block. */
#pragma once

#include <sys/types.h>

#include "agent/client/choice.h"
#include "daemon/common/bus-json.h"
#include "daemon/common/event-loop.h"
#include "daemon/common/reason.h"

/* @value is NULL, and @name "Disconnected", when the daemon has gone. */
typedef void SignalHandler(void *data, const char *name, const cJSON *value);

typedef struct Link {
    DBusConnection *connection;
    bool private;
    bool may_prompt;       /* polkit may ask for a password, and a call waits for that */
    char daemon_name[256]; /* on the bus, where anyone can send a signal */
    SignalHandler *handler;
    void *data;
} Link;

/* These fail with DAEMON_NOT_RUNNING if there is no such daemon. link_start_system() first has the
 * bus start the service, so it is for commands whose work takes a daemon. */
int link_open_system(Link *link, Reason *why);
int link_start_system(Link *link, Reason *why);
int link_open_private(Link *link, pid_t tree, Reason *why);
void link_close(Link *link);

/* Calls a method that takes no argument. *@result, if it is wanted, is the caller's to delete. */
int link_call(Link *link, const char *method, cJSON **result, Reason *why);

/* Turns an id of this command's pid namespace into the daemon's. One that names no process here is
 * left as it is: the daemon may have shown it. */
int link_resolve_pid(Link *link, pid_t *pid, Reason *why);

/* @duration is in seconds, or 0. */
int link_attach(Link *link, const ProcessChoice *choice, double duration, bool force,
                const char *counters, cJSON **capture, Reason *why);
int link_detach(Link *link, const ProcessChoice *choice, cJSON **capture, Reason *why);

int link_diagnose(Link *link, const ProcessChoice *choice, cJSON **checks, Reason *why);

/* For this process. */
int link_begin_run(Link *link, const char *counters, cJSON **run, Reason *why);

int link_set_ignored(Link *link, const char *pattern, bool ignore, Reason *why);
/* Adds the number of those that have taken it to *@captures. */
int link_mark(Link *link, const char *text, unsigned *captures, Reason *why);

int link_get_properties(Link *link, cJSON **properties, Reason *why);
int link_set_auto(Link *link, bool on, Reason *why);

/* From now on @event passes the daemon's signals to @handler. */
int link_subscribe(Link *link, sd_event *event, SignalHandler *handler, void *data, Reason *why);
