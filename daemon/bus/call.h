/* SPDX-License-Identifier: MIT */
/* What the files of this folder share: clients, and their calls until those are answered. */
#pragma once

#include "daemon/bus/server.h"
#include "daemon/common/bus-json.h"
#include "daemon/common/bus-loop.h"
#include "daemon/doctor/doctor.h"
#include "include/bus-names.h"

/* A recorder that is stopped, or a disk that hangs, must not hang every client too. */
#define SETTLE_TIMEOUT_US (2 * US_PER_S)
#define WATCH_TIMEOUT_US (20 * US_PER_S)

typedef struct Backlog {
    size_t unread; /* as the bus last said */
    size_t sent;   /* since it was asked */
    DBusPendingCall *asking;
    DBusMessage *held[128]; /* until it has answered */
    size_t held_count;
    bool told;
} Backlog;

typedef struct Client {
    Server *server;
    DBusConnection *connection;
    char *name; /* on the bus; NULL for a private daemon's peer */

    /* From the bus or the socket, never from the client. */
    bool identified;
    uid_t uid;
    DBusPendingCall *identifying;

    bool gone, subscribed;
    Backlog backlog;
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
    const char *reply_type; /* NULL if the reply is empty */
    CallStep *step;         /* NULL once it is answered */
    bool begun;

    /* For the steps' use. The call lets go of these when it is freed. */
    Watch *watch;
    sd_event_source *timer;
    bool timed_out;
    Job job;
    NameSearch search;
    pid_t pid;
    char run[CAPTURE_ID_SIZE];
    Reason why;
    CallStep *with_pid, *after_job;
    Diagnosis diagnosis;
    cJSON *checks;
    Sighting sighting; /* the process that polkit is asked about */
    DBusPendingCall *asking;
    bool authorized;
    int64_t changed_ns; /* when it changed the caller's preferences */
    bool was_auto_on;   /* before that */

    TAILQ_ENTRY(Call) link;
};

struct Server {
    Monitor *monitor;
    DBusConnection *bus;
    DBusServer *listener;
    TAILQ_HEAD(, Client) clients;
    TAILQ_HEAD(, Call) calls;
    bool had_clients;
    bool checking; /* the machine, which one call does at a time */
};

/* The first step of every call, and the steps and means that methods share: methods.c. */
void call_dispatch(Call *call);
const cJSON *call_argument(const Call *call, int index);

/* Logs and answers a call that is wrong in itself. */
void call_refuse(Call *call, const char *error_name, const char *problem);

/* Goes on with @step, which finds call->timed_out set after @timeout_us. */
void call_wait(Call *call, CallStep *step, uint64_t timeout_us);

/* Runs @work as a job, with the call for its data, and goes on with @step. */
void call_work(Call *call, JobFunction *work, CallStep *step);

/* Goes on with @step once the first argument, a pid or a name, has become call->pid. */
void call_find_process(Call *call, CallStep *step);

/* Goes on with @step if call->pid is the caller's own, or else once polkit has allowed them any
 * process, which sets call->authorized: authority.c. */
void call_authorize(Call *call, CallStep *step);
void call_stop_asking(Call *call);

/* Answers with nothing once the caller's captures, log and choices are written. */
CallStep call_settle;

/* Answers with call->why once the log has it. */
CallStep call_give_up;

/* The methods that start and end captures: watching.c. */
CallStep method_attach, method_detach, method_begin_run, method_end_run, method_resolve_pid;
CallStep method_mark;

/* Those that read and change what the daemon does: settings.c. */
CallStep method_get, method_get_all, method_set;
CallStep method_ignore, method_unignore, method_list_rules, method_reset, method_reload;

/* Those of `gfxmon doctor`: checking.c. */
CallStep method_check, method_diagnose;
CallStep method_list_programs, method_get_metrics, method_subscribe;

/* Answers with @value, and frees it. For an empty reply, @value is NULL. */
void call_reply(Call *call, cJSON *value);
void call_fail(Call *call, const char *error_name, const char *message);
void call_fail_with_reason(Call *call, const Reason *why);

/* Calls a method of the bus with the client's name. @on_answer gets the client for its data. */
bool client_ask_bus(Client *client, const char *interface, const char *method,
                    DBusPendingCallNotifyFunction on_answer, DBusPendingCall **pending);

/* Sends @message, unless the client's user has left too much unread: backlog.c. */
void backlog_send(Client *client, DBusMessage *message);
void backlog_clear(Backlog *backlog);

/* Tells @uid's subscribed clients that a property has changed. */
void server_emit_property(Server *server, uid_t uid, const char *name);

/* The values that the interface carries: values.c. */
cJSON *value_of_watch(const Watch *watch);
cJSON *value_of_programs(const Monitor *monitor, uid_t caller);
cJSON *value_of_rules(const Monitor *monitor, uid_t caller);
cJSON *value_of_log_entry(uid_t uid, const LogEntry *entry);
cJSON *value_of_properties(const Monitor *monitor, uid_t caller);
