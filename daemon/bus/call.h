/* SPDX-License-Identifier: MIT */
/* What the files of this folder share: clients, and their calls until those are answered. */
#pragma once

#include "daemon/bus/server.h"
#include "daemon/common/bus-json.h"

typedef struct Client {
    Server *server;
    DBusConnection *connection;
    char *name; /* on the bus; NULL for a private daemon's peer */

    /* From the bus or the socket, never from the client. */
    bool identified;
    uid_t uid;
    pid_t pid;
    DBusPendingCall *identifying;

    bool gone, subscribed;
    Run *run;
    TAILQ_ENTRY(Client) link;
} Client;

typedef struct Call Call;

/* Goes on with a call as far as it can. It is called again after each turn of the loop until it has
 * answered the call or set another step. */
typedef void CallStep(Call *call);

struct Call {
    Monitor *monitor;
    Client *client;
    DBusMessage *message;
    cJSON *arguments;
    CallStep *step; /* NULL once it is answered */
    bool begun;

    /* For the steps' use. The call lets go of these when it is freed. */
    Watch *watch;
    sd_event_source *timer;
    bool timed_out;
    Job job;
    pid_t pid;
    char run[CAPTURE_ID_SIZE];
    Reason why;
    CallStep *with_pid;

    TAILQ_ENTRY(Call) link;
};

/* The first step of every call: methods.c. */
void call_dispatch(Call *call);

/* Answers with one value of the type @signature, or with none for "". Takes over @value. */
void call_reply(Call *call, const char *signature, cJSON *value);
void call_fail(Call *call, const char *error_name, const char *message);
void call_fail_with_reason(Call *call, const Reason *why);

/* Tells @uid's subscribed clients that a property has changed. */
void server_emit_property(Server *server, uid_t uid, const char *name);

/* The values that the interface carries: values.c. */
cJSON *value_of_watch(const Watch *watch);
cJSON *value_of_programs(const Monitor *monitor, uid_t caller);
cJSON *value_of_log_entry(uid_t uid, const LogEntry *entry);
cJSON *value_of_properties(const Monitor *monitor, uid_t caller);
