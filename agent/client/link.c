/* SPDX-License-Identifier: MIT */
#include "agent/client/link.h"

#include <stdarg.h>
#include <string.h>

#include "daemon/common/bus-loop.h"
#include "daemon/common/process.h"
#include "daemon/common/text.h"
#include "include/bus-names.h"

/* The timeouts exceed the daemon's own: it gives up on a process after 20 s, and on anything else
 * after 2 s. */
#define SLOW_CALL_MS 25000
#define QUICK_CALL_MS 5000
#define PROMPT_MS (MONITOR_PROMPT_TIMEOUT_S * 1000)

/* The bus activates the unit by an alias that exists only while the unit is enabled. */
#define SYSTEMD_NO_SUCH_UNIT "org.freedesktop.systemd1.NoSuchUnit"

static int connect_to_bus(Link *link, Reason *why) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;

    *link = (Link){dbus_bus_get_private(DBUS_BUS_SYSTEM, &error)};
    if (!link->connection)
        return reason_set(why, REASON_DAEMON_NOT_RUNNING, "there is no system bus (%s)",
                          error.message);

    dbus_connection_set_exit_on_disconnect(link->connection, false);
    return 0;
}

int link_open_system(Link *link, Reason *why) {
    int r = connect_to_bus(link, why);

    if (r < 0 || dbus_bus_name_has_owner(link->connection, MONITOR_BUS_NAME, NULL))
        return r;
    link_close(link);
    return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
}

int link_start_system(Link *link, Reason *why) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;
    int r = connect_to_bus(link, why);

    if (r < 0 || dbus_bus_name_has_owner(link->connection, MONITOR_BUS_NAME, NULL) ||
        dbus_bus_start_service_by_name(link->connection, MONITOR_BUS_NAME, 0, NULL, &error))
        return r;
    link_close(link);

    if (dbus_error_has_name(&error, DBUS_ERROR_SERVICE_UNKNOWN))
        return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
    if (dbus_error_has_name(&error, SYSTEMD_NO_SUCH_UNIT))
        return reason_set(why, REASON_DAEMON_NOT_RUNNING, "its service is disabled");
    return reason_set(why, REASON_DAEMON_NOT_RUNNING, "its service did not start (%s)",
                      error.message);
}

int link_open_private(Link *link, pid_t tree, Reason *why) {
    char address[64];

    FORMAT(address, MONITOR_PRIVATE_ADDRESS, geteuid(), tree);
    *link = (Link){dbus_connection_open_private(address, NULL), .private = true};

    /* Any user can listen on an abstract address, so the peer must be root. */
    if (link->connection && bus_peer_uid(link->connection) == 0)
        return 0;
    link_close(link);
    return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
}

void link_close(Link *link) {
    bus_closep(&link->connection);
    link->connection = NULL;
}

typedef struct Call {
    const char *method;
    cJSON **result;        /* NULL if the caller does not want it */
    int timeout_ms;        /* 0 for QUICK_CALL_MS */
    const char *interface; /* NULL for the daemon's own */

    /* An optional last argument that is not of a basic type, and its D-Bus signature. */
    const cJSON *last;
    const char *last_signature;
} Call;

/* The arguments of basic types follow as for dbus_message_append_args(). */
static int send_call(Link *link, const Call *call, Reason *why, int first_type, ...) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;
    _cleanup_(dbus_message_unrefp) DBusMessage *message = dbus_message_new_method_call(
        MONITOR_BUS_NAME, MONITOR_PATH, call->interface ?: MONITOR_INTERFACE, call->method);
    DBusMessageIter iter;
    va_list arguments;

    va_start(arguments, first_type);
    bool has_arguments = message && dbus_message_append_args_valist(message, first_type, arguments);
    va_end(arguments);
    if (!has_arguments)
        return reason_out_of_memory(why);
    dbus_message_iter_init_append(message, &iter);
    if (call->last && !bus_append(&iter, call->last_signature, call->last))
        return reason_out_of_memory(why);

    /* A command that is under way must not undo a `systemctl stop`. */
    dbus_message_set_auto_start(message, false);
    dbus_message_set_allow_interactive_authorization(message, link->may_prompt);

    _cleanup_(dbus_message_unrefp) DBusMessage *reply = dbus_connection_send_with_reply_and_block(
        link->connection, message, call->timeout_ms ?: QUICK_CALL_MS, &error);
    if (!reply)
        return reason_from_error(why, error.name, error.message);
    COPY_STRING(link->daemon_name, dbus_message_get_sender(reply) ?: "");
    dbus_message_iter_init(reply, &iter);
    return call->result && !(*call->result = bus_read(&iter)) ? reason_out_of_memory(why) : 0;
}

static int send_text(Link *link, const Call *call, const char *text, Reason *why) {
    char escaped[PROCESS_PATH_SIZE];

    text_escape(escaped, sizeof(escaped), text);
    return send_call(link, call, why, DBUS_TYPE_STRING, &(const char *){escaped},
                     DBUS_TYPE_INVALID);
}

int link_call(Link *link, const char *method, cJSON **result, Reason *why) {
    bool is_slow = strcmp(method, "EndRun") == 0 || strcmp(method, "Check") == 0;

    return send_call(link, &(Call){method, result, is_slow ? SLOW_CALL_MS : 0}, why,
                     DBUS_TYPE_INVALID);
}

int link_set_ignored(Link *link, const char *pattern, bool ignore, Reason *why) {
    return send_text(link, &(Call){ignore ? "Ignore" : "Unignore"}, pattern, why);
}

int link_mark(Link *link, const char *text, unsigned *captures, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *result = NULL;

    if (send_text(link, &(Call){"Mark", &result}, text, why) < 0)
        return -ECANCELED;
    *captures += cJSON_IsNumber(result) ? (unsigned)cJSON_GetNumberValue(result) : 0;
    return 0;
}

int link_resolve_pid(Link *link, pid_t *pid, Reason *why) {
    _cleanup_(closep) int pidfd = process_open_pidfd(*pid);
    _cleanup_(cJSON_Deletep) cJSON *result = NULL;

    if (pidfd < 0 || !dbus_connection_can_send_type(link->connection, DBUS_TYPE_UNIX_FD))
        return 0;
    if (send_call(link, &(Call){"ResolvePid", &result}, why, DBUS_TYPE_UNIX_FD, &pidfd,
                  DBUS_TYPE_INVALID) < 0)
        return -ECANCELED;
    *pid = (pid_t)cJSON_GetNumberValue(result);
    return 0;
}

static int call_on_process(Link *link, const char *verb, const ProcessChoice *choice,
                           const cJSON *options, cJSON **result, Reason *why) {
    char method[32];
    const Call call = {method, result, SLOW_CALL_MS + (link->may_prompt ? PROMPT_MS : 0),
                       .last = options, "a{sv}"};
    pid_t pid = choice->pid;

    FORMAT(method, "%s%s", verb, choice->name ? "ByName" : "");
    if (choice->name)
        return send_text(link, &call, choice->name, why);
    if (!choice->is_daemon_pid && link_resolve_pid(link, &pid, why) < 0)
        return -ECANCELED;
    return send_call(link, &call, why, DBUS_TYPE_UINT32, &pid, DBUS_TYPE_INVALID);
}

static int call_with_options(Link *link, const char *verb, const ProcessChoice *choice,
                             const ProfileOptions *options, cJSON **result, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *sent = cJSON_CreateObject();

    if (!sent ||
        (options->duration > 0 && !cJSON_AddNumberToObject(sent, "duration", options->duration)) ||
        (options->force && !cJSON_AddTrueToObject(sent, "force")) ||
        (options->input_latency && !cJSON_AddTrueToObject(sent, "input_latency")) ||
        (options->counters && !cJSON_AddStringToObject(sent, "counters", options->counters)))
        return reason_out_of_memory(why);
    return call_on_process(link, verb, choice, sent, result, why);
}

int link_attach(Link *link, const ProcessChoice *choice, const ProfileOptions *options,
                cJSON **capture, Reason *why) {
    return call_with_options(link, "Attach", choice, options, capture, why);
}

int link_detach(Link *link, const ProcessChoice *choice, cJSON **capture, Reason *why) {
    return call_on_process(link, "Detach", choice, NULL, capture, why);
}

int link_diagnose(Link *link, const ProcessChoice *choice, cJSON **checks, Reason *why) {
    return call_on_process(link, "Diagnose", choice, NULL, checks, why);
}

int link_begin_run(Link *link, const ProfileOptions *options, cJSON **run, Reason *why) {
    return call_with_options(link, "BeginRun", &(ProcessChoice){getpid()}, options, run, why);
}

int link_add_to_run(Link *link, pid_t pid, Reason *why) {
    return call_on_process(link, "AddToRun", &(ProcessChoice){pid}, NULL, NULL, why);
}

int link_get_properties(Link *link, cJSON **properties, Reason *why) {
    const Call call = {"GetAll", properties, .interface = DBUS_INTERFACE_PROPERTIES};

    return send_text(link, &call, MONITOR_INTERFACE, why);
}

int link_set_auto(Link *link, bool on, Reason *why) {
    const cJSON value = {.type = on ? cJSON_True : cJSON_False, .string = "AutoDetect"};
    const Call call = {"Set", .interface = DBUS_INTERFACE_PROPERTIES, &value, "v"};

    return send_call(link, &call, why, DBUS_TYPE_STRING, &(const char *){MONITOR_INTERFACE},
                     DBUS_TYPE_STRING, &value.string, DBUS_TYPE_INVALID);
}

static DBusHandlerResult on_message(DBusConnection *connection, DBusMessage *message, void *data) {
    const Link *link = data;

    if (dbus_message_is_signal(message, DBUS_INTERFACE_LOCAL, "Disconnected") ||
        (dbus_message_is_signal(message, DBUS_INTERFACE_DBUS, "NameOwnerChanged") &&
         dbus_message_has_sender(message, DBUS_SERVICE_DBUS))) {
        link->handler(link->data, "Disconnected", NULL);
    } else if (dbus_message_get_type(message) == DBUS_MESSAGE_TYPE_SIGNAL &&
               dbus_message_has_interface(message, MONITOR_INTERFACE) &&
               (link->private || dbus_message_has_sender(message, link->daemon_name))) {
        _cleanup_(cJSON_Deletep) cJSON *arguments = bus_read_arguments(message);

        if (arguments && arguments->child)
            link->handler(link->data, dbus_message_get_member(message), arguments->child);
    }
    return DBUS_HANDLER_RESULT_NOT_YET_HANDLED;
}

int link_subscribe(Link *link, sd_event *event, SignalHandler *handler, void *data, Reason *why) {
    link->handler = handler;
    link->data = data;
    if (!dbus_connection_add_filter(link->connection, on_message, link, NULL) ||
        bus_attach_connection(link->connection, event) < 0)
        return reason_out_of_memory(why);

    if (!link->private)
        bus_watch_name(link->connection, MONITOR_BUS_NAME, true);
    return link_call(link, "Subscribe", NULL, why);
}
