/* SPDX-License-Identifier: MIT */
/* Asks polkit whether a caller may watch a process that is not their own. */
#include "daemon/bus/call.h"

#define POLKIT_NAME "org.freedesktop.PolicyKit1"
#define POLKIT_PATH "/org/freedesktop/PolicyKit1/Authority"
#define POLKIT_INTERFACE POLKIT_NAME ".Authority"
#define POLKIT_MAY_PROMPT 1U

static DBusMessage *new_call(const char *method) {
    return dbus_message_new_method_call(POLKIT_NAME, POLKIT_PATH, POLKIT_INTERFACE, method);
}

static bool may_prompt(const Call *call) {
    return dbus_message_get_allow_interactive_authorization(call->message);
}

/* The subject is the client's unique name on the bus, which, unlike a pid, is never reused. */
static bool append_subject(DBusMessageIter *arguments, const Client *client) {
    _cleanup_(cJSON_Deletep) cJSON *details = cJSON_CreateObject();
    DBusMessageIter subject;

    if (!cJSON_AddStringToObject(details, "name", client->name) ||
        !dbus_message_iter_open_container(arguments, DBUS_TYPE_STRUCT, NULL, &subject))
        return false;
    bool ok = dbus_message_iter_append_basic(&subject, DBUS_TYPE_STRING,
                                             &(const char *){"system-bus-name"}) &&
              bus_append(&subject, "a{sv}", details);
    return dbus_message_iter_close_container(arguments, &subject) && ok;
}

/* A client has only one open question at a time, so its name serves as the id for cancelling. */
static bool send_question(Call *call) {
    _cleanup_(dbus_message_unrefp) DBusMessage *question = new_call("CheckAuthorization");
    const Client *client = call->client;
    uint32_t flags = may_prompt(call) ? POLKIT_MAY_PROMPT : 0;
    DBusMessageIter arguments, details;

    if (!question)
        return false;
    dbus_message_iter_init_append(question, &arguments);
    return append_subject(&arguments, client) &&
           dbus_message_iter_append_basic(&arguments, DBUS_TYPE_STRING,
                                          &(const char *){MONITOR_ACTION_ATTACH_ANY}) &&
           dbus_message_iter_open_container(&arguments, DBUS_TYPE_ARRAY, "{ss}", &details) &&
           dbus_message_iter_close_container(&arguments, &details) &&
           dbus_message_iter_append_basic(&arguments, DBUS_TYPE_UINT32, &flags) &&
           dbus_message_iter_append_basic(&arguments, DBUS_TYPE_STRING, &client->name) &&
           dbus_connection_send_with_reply(client->connection, question, &call->asking,
                                           DBUS_TIMEOUT_INFINITE) &&
           call->asking;
}

void call_stop_asking(Call *call) {
    if (!call->asking)
        return;

    /* Cancelling takes the password prompt off the screen. */
    _cleanup_(dbus_message_unrefp) DBusMessage *cancel = new_call("CancelCheckAuthorization");
    if (cancel && dbus_message_append_args(cancel, DBUS_TYPE_STRING, &call->client->name,
                                           DBUS_TYPE_INVALID)) {
        dbus_message_set_no_reply(cancel, true);
        dbus_connection_send(call->client->connection, cancel, NULL);
    }
    bus_cancel(&call->asking);
}

/* Returns why polkit has not authorized the caller, or NULL if it has. */
static const char *read_answer(DBusMessage *reply) {
    DBusMessageIter arguments, result;
    dbus_bool_t authorized, challenge;

    if (dbus_message_is_error(reply, DBUS_ERROR_SERVICE_UNKNOWN))
        return "there is no polkit to allow it";
    if (dbus_message_get_type(reply) != DBUS_MESSAGE_TYPE_METHOD_RETURN ||
        !dbus_message_has_signature(reply, "(bba{ss})"))
        return "polkit has failed, or does not know the action " MONITOR_ACTION_ATTACH_ANY;

    dbus_message_iter_init(reply, &arguments);
    dbus_message_iter_recurse(&arguments, &result);
    dbus_message_iter_get_basic(&result, &authorized);
    dbus_message_iter_next(&result);
    dbus_message_iter_get_basic(&result, &challenge);
    return authorized  ? NULL
           : challenge ? "polkit wants a password, and had no way to ask for it"
                       : "polkit has not allowed it";
}

static void refuse(Call *call, const char *how) {
    reason_set(&call->why, call->why.code, "%d; %s", call->pid, how);
    monitor_refuse_attach(call->monitor, call->client->uid, &call->handle.process, &call->why);
    call_give_up(call);
}

/* The bus limits how many replies the daemon may wait for, so each user gets one question at a
 * time. */
static bool user_is_being_asked(const Client *client) {
    const Call *other;

    TAILQ_FOREACH (other, &client->server->calls, link)
        if (other->asking && other->client->uid == client->uid)
            return true;
    return false;
}

static void await_answer(Call *call) {
    if (call->timed_out || call->client->gone || call->monitor->stopping) {
        call_stop_asking(call);
        refuse(call, call->timed_out ? "polkit has not answered in time"
                                     : "the question to polkit was withdrawn");
    } else if (!call->asking) {
        if (!user_is_being_asked(call->client) && !send_question(call))
            refuse(call, "polkit could not be asked");
    } else if (dbus_pending_call_get_completed(call->asking)) {
        _cleanup_(dbus_message_unrefp) DBusMessage *reply =
            dbus_pending_call_steal_reply(call->asking);
        const char *refusal = read_answer(reply);

        dbus_pending_call_unref(TAKE(call->asking));
        if (refusal) {
            refuse(call, refusal);
        } else {
            call->authorized = true;
            call->step = call->with_pid;
        }
    }
}

void call_authorize(Call *call, CallStep *step) {
    const Client *client = call->client;

    /* If anything else is wrong with the process, the next step finds that out and reports it. */
    if (!client->name || process_handle_open(&call->handle, call->pid, &(Reason){}) < 0 ||
        process_check_access(&call->handle.process, client->uid, &call->why) >= 0) {
        call->step = step;
        return;
    }
    call->with_pid = step;
    call_wait(call, await_answer,
              may_prompt(call) ? MONITOR_PROMPT_TIMEOUT_S * US_PER_S : WATCH_TIMEOUT_US);
}
