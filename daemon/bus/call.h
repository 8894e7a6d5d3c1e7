/* SPDX-License-Identifier: MIT */
/* What the files of this folder share: the daemon's clients, and their calls until those are
 * answered.
 *
 * No method may block the loop, so a method is a chain of steps. A step either answers the call,
 * sets the next step, or returns without doing either, to be tried again after the next turn of the
 * loop. */
#pragma once

#include "daemon/bus/server.h"
#include "daemon/common/bus-json.h"
#include "daemon/common/bus-loop.h"
#include "daemon/doctor/doctor.h"
#include "include/bus-names.h"

/* A stopped recorder or a hanging disk must not hang the clients too. A call waits this long for
 * things to be written, and this long for a watch to start or end. */
#define SETTLE_TIMEOUT_US (2 * US_PER_S)
#define WATCH_TIMEOUT_US (20 * US_PER_S)

/* A client's backlog is what it has been sent and has not read; see backlog.c. */
typedef struct Backlog {
    size_t unread; /* bytes, as the bus last reported them */
    size_t sent;   /* bytes sent since the bus was last asked */
    DBusPendingCall *asking;
    DBusMessage *held[128]; /* These wait for the bus's answer. */
    size_t held_count;
    bool logged;
} Backlog;

typedef struct Client {
    Server *server;
    DBusConnection *connection;
    char *name; /* its unique name on the bus, or NULL for a private daemon's peer */

    /* The uid comes from the bus or the socket, never from the client. */
    bool identified;
    uid_t uid;
    DBusPendingCall *identifying;

    bool gone, subscribed;
    Backlog backlog;
    Run *run;
    TAILQ_ENTRY(Client) link;
} Client;

typedef struct Call Call;
typedef void CallStep(Call *call);

struct Call {
    Monitor *monitor;
    Client *client;
    DBusMessage *message;
    cJSON *arguments;
    const char *reply_type; /* NULL if the reply is empty */
    CallStep *step;         /* NULL once the call is answered */
    bool begun;             /* The call counts towards its user's limit. */

    /* The steps keep their state here. It is released with the call. */
    Watch *watch;
    sd_event_source *timer;
    bool timed_out;
    Job job; /* No step runs while this does. */
    NameSearch search;
    pid_t pid;
    char run[CAPTURE_ID_SIZE];
    Reason why;
    CallStep *with_pid; /* the step that follows finding the process, or authorizing the caller */
    Diagnosis diagnosis;
    cJSON *checks;
    ProcessHandle handle; /* the process that polkit is asked about */
    DBusPendingCall *asking;
    bool authorized;
    int64_t changed_ns; /* when the call changed the caller's preferences */
    bool was_auto_on;   /* whether auto-detect was on before that */

    TAILQ_ENTRY(Call) link;
};

struct Server {
    Monitor *monitor;
    DBusConnection *bus;  /* the system bus, or NULL for a private daemon */
    DBusServer *listener; /* a private daemon's socket */
    TAILQ_HEAD(, Client) clients;
    TAILQ_HEAD(, Call) calls;
    bool had_clients;
    bool checking; /* A call is checking the machine. Only one does at a time. */
};

/* interface.c */

/* Finds the call's method, checks its signature, and sets its first step. */
void call_dispatch(Call *call);

/* call.c */

const cJSON *call_argument(const Call *call, int index);

/* Answers with @value, and frees it. For an empty reply, @value is NULL. */
void call_reply(Call *call, cJSON *value);

/* Fails the call with call->why at once. */
void call_fail_with_reason(Call *call);

/* Logs a malformed call, and answers it with the standard D-Bus error @error_name. */
void call_refuse(Call *call, const char *error_name, const char *problem);

/* Goes on with @step, which finds call->timed_out set after @timeout_us. */
void call_wait(Call *call, CallStep *step, uint64_t timeout_us);

/* Runs @work as a job, with the call as its data, and then goes on with @step. */
void call_work(Call *call, JobFunction *work, CallStep *step);

/* Turns the first argument, a pid or a name, into call->pid, and then goes on with @step. */
void call_find_process(Call *call, CallStep *step);

/* Sends an empty reply once the caller's captures, log and preferences are written. */
CallStep call_settle;

/* Fails the call with call->why once the log is written, so that the caller finds it there. */
CallStep call_give_up;
#define call_give_up_because(call, code, ...) \
    (reason_write(&(call)->why, code, 0, __VA_ARGS__), call_give_up(call))

/* authority.c */

/* Goes on with @step at once if call->pid is the caller's own process. Otherwise it asks polkit,
 * and goes on, with call->authorized set, only if that allows the caller to watch any process. */
void call_authorize(Call *call, CallStep *step);
void call_stop_asking(Call *call);

/* watching.c */
CallStep method_attach, method_detach, method_begin_run, method_add_to_run, method_end_run,
    method_mark;
CallStep method_resolve_pid;

/* settings.c */
CallStep method_get, method_set, method_ignore, method_list_rules, method_reset, method_reload;

/* queries.c */
CallStep method_list_programs, method_get_metrics, method_subscribe, method_check, method_diagnose;

/* server.c */

/* Calls a method of the bus itself, with the client's name as the argument. @on_answer gets the
 * client as its data. */
bool client_ask_bus(Client *client, const char *interface, const char *method,
                    DBusPendingCallNotifyFunction on_answer, DBusPendingCall **pending);

/* Tells the subscribed clients of @uid, or of EVERY_USER, that AutoDetect has changed. */
void server_emit_auto_detect(void *server, uid_t uid);

/* backlog.c */

/* Sends @message, unless the client and its user have left too much unread. */
void backlog_send(Client *client, DBusMessage *message);
void backlog_clear(Backlog *backlog);

/* values.c */
cJSON *value_of_watch(const Watch *watch);
cJSON *value_of_programs(const Monitor *monitor, uid_t caller);
cJSON *value_of_rules(const Monitor *monitor, uid_t caller);
cJSON *value_of_log_entry(uid_t uid, const LogEntry *entry);
cJSON *value_of_properties(const Monitor *monitor, uid_t caller);
