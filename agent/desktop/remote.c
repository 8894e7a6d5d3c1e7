/* SPDX-License-Identifier: MIT */
#include "agent/desktop/remote.h"

#include "include/bus-names.h"

#define PROPERTIES "org.freedesktop.DBus.Properties"
#define RECONNECT_S 3

typedef struct Listener {
    RemoteListener *function;
    void *data;
} Listener;

typedef struct Call {
    AnswerHandler *handler;
    void *data;
} Call;

static cJSON *json_of_variant(GVariant *value) {
    switch (g_variant_classify(value)) {
    case G_VARIANT_CLASS_BOOLEAN:
        return cJSON_CreateBool(g_variant_get_boolean(value));
    case G_VARIANT_CLASS_UINT32:
        return cJSON_CreateNumber(g_variant_get_uint32(value));
    case G_VARIANT_CLASS_UINT64:
        return cJSON_CreateNumber((double)g_variant_get_uint64(value));
    case G_VARIANT_CLASS_DOUBLE:
        return cJSON_CreateNumber(g_variant_get_double(value));
    case G_VARIANT_CLASS_STRING:
        return cJSON_CreateString(g_variant_get_string(value, NULL));
    case G_VARIANT_CLASS_ARRAY:
        break;
    default:
        return cJSON_CreateNull();
    }

    bool has_keys = g_variant_is_of_type(value, G_VARIANT_TYPE_VARDICT);
    cJSON *all = has_keys ? cJSON_CreateObject() : cJSON_CreateArray();
    for (size_t i = 0; i < g_variant_n_children(value); i++) {
        g_autoptr(GVariant) item = has_keys ? NULL : g_variant_get_child_value(value, i);
        const char *key;

        if (has_keys) {
            g_variant_get_child(value, i, "{&sv}", &key, &item);
            cJSON_AddItemToObject(all, key, json_of_variant(item));
        } else {
            cJSON_AddItemToArray(all, json_of_variant(item));
        }
    }
    return all;
}

static cJSON *json_of_argument(GVariant *arguments, size_t index) {
    g_autoptr(GVariant) argument = index < g_variant_n_children(arguments)
                                       ? g_variant_get_child_value(arguments, index)
                                       : NULL;

    return argument ? json_of_variant(argument) : cJSON_CreateNull();
}

static void on_reply(GObject *bus, GAsyncResult *outcome, void *data) {
    g_autofree Call *call = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_finish(G_DBUS_CONNECTION(bus), outcome, &error);
    _cleanup_(cJSON_Deletep) cJSON *result = reply ? json_of_argument(reply, 0) : NULL;
    g_autofree char *name = reply ? NULL : g_dbus_error_get_remote_error(error);
    Reason why;

    reason_set_plain(&why, REASON_DAEMON_NO_ANSWER);
    if (name && g_dbus_error_strip_remote_error(error))
        reason_from_error(&why, name, error->message);
    call->handler(call->data, result, result ? NULL : &why);
}

static void call_on(Remote *remote, const char *interface, const char *method, GVariant *arguments,
                    AnswerHandler *handler, void *data) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    Reason why;

    if (remote->bus) {
        g_dbus_connection_call(remote->bus, MONITOR_BUS_NAME, MONITOR_PATH, interface, method, held,
                               NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, on_reply,
                               g_memdup2(&(Call){handler, data}, sizeof(Call)));
    } else {
        reason_set_plain(&why, REASON_BUS_UNAVAILABLE);
        handler(data, NULL, &why);
    }
}

void remote_call(Remote *remote, const char *method, GVariant *arguments, AnswerHandler *handler,
                 void *data) {
    call_on(remote, MONITOR_INTERFACE, method, arguments, handler, data);
}

void remote_set_auto(Remote *remote, bool on, AnswerHandler *handler, void *data) {
    call_on(remote, PROPERTIES, "Set",
            g_variant_new("(ssv)", MONITOR_INTERFACE, "AutoDetect", g_variant_new_boolean(on)),
            handler, data);
}

void remote_ignore_program(Remote *remote, const char *name, AnswerHandler *handler, void *data) {
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (const char *c = name; *c; c++)
        g_string_append_printf(pattern, strchr("*?[", *c) ? "[%c]" : "%c", *c);
    remote_call(remote, "Ignore", g_variant_new("(s)", pattern->str), handler, data);
}

static void notify_listeners(const Remote *remote, const char *name, const cJSON *value) {
    FOREACH_ARRAY (listener, (const Listener *)remote->listeners->data, remote->listeners->len)
        listener->function(listener->data, name, value);
}

void remote_listen(Remote *remote, RemoteListener *listener, void *data) {
    g_array_append_vals(remote->listeners, &(Listener){listener, data}, 1);
}

const cJSON *remote_find_program(const Remote *remote, pid_t pid) {
    FOREACH_JSON (program, remote->programs)
        if (json_number(program, "pid") == pid)
            return program;
    return NULL;
}

static int on_tick(void *data) {
    Remote *remote = data;

    remote->timer = 0;
    remote_refresh(remote);
    return G_SOURCE_REMOVE;
}

/* The daemon tells root about the programs of all users, so they are filtered here. */
static bool is_own(const cJSON *value) {
    return json_number(value, "uid") == geteuid();
}

static void on_programs(void *data, const cJSON *programs, const Reason *why) {
    Remote *remote = data;
    bool has_capture = false;

    remote->listing = false;
    if (programs && remote->running) {
        cJSON_Delete(remote->programs);
        remote->programs = cJSON_CreateArray();
        FOREACH_JSON (program, programs)
            if (is_own(program))
                cJSON_AddItemToArray(remote->programs, cJSON_Duplicate(program, true));
        notify_listeners(remote, NULL, NULL);
    }

    FOREACH_JSON (program, remote->programs)
        has_capture |= !json_is(program, "id", "");
    if (TAKE_AS(remote->list_again, false))
        remote_refresh(remote);
    else if (has_capture && !remote->timer)
        remote->timer = g_timeout_add_seconds(1, on_tick, remote);
}

void remote_refresh(Remote *remote) {
    if (!remote->running)
        return;
    if (TAKE_AS(remote->listing, true))
        remote->list_again = true;
    else
        remote_call(remote, "ListPrograms", NULL, on_programs, remote);
}

static void on_properties(void *data, const cJSON *properties, const Reason *why) {
    Remote *remote = data;

    if (cJSON_HasObjectItem(properties, "AutoDetect"))
        remote->auto_on = cJSON_IsTrue(cJSON_GetObjectItem(properties, "AutoDetect"));
    remote->known = true;
    remote->running = remote->subscription;
    notify_listeners(remote, NULL, NULL);
    remote_refresh(remote);
}

static void on_signal(GDBusConnection *bus, const char *sender, const char *path,
                      const char *interface, const char *name, GVariant *arguments, void *remote) {
    bool is_property = strcmp(interface, PROPERTIES) == 0;
    _cleanup_(cJSON_Deletep) cJSON *value = json_of_argument(arguments, is_property);

    if (is_property) {
        on_properties(remote, value, NULL);
    } else if (is_own(value)) {
        notify_listeners(remote, name, value);
        remote_refresh(remote);
    }
}

static void on_subscribed(void *remote, const cJSON *result, const Reason *why) {
    call_on(remote, PROPERTIES, "GetAll", g_variant_new("(s)", MONITOR_INTERFACE), on_properties,
            remote);
}

/* The subscription is to the daemon's unique name, because any client can send a signal. */
static void on_appeared(GDBusConnection *bus, const char *name, const char *owner, void *data) {
    Remote *remote = data;

    remote->subscription = g_dbus_connection_signal_subscribe(
        bus, owner, NULL, NULL, MONITOR_PATH, NULL, G_DBUS_SIGNAL_FLAGS_NO_MATCH_RULE, on_signal,
        remote, NULL);
    remote_call(remote, "Subscribe", NULL, on_subscribed, remote);
}

static int connect_to_bus(void *remote);

static void on_vanished(GDBusConnection *bus, const char *name, void *data) {
    Remote *remote = data;

    if (remote->subscription)
        g_dbus_connection_signal_unsubscribe(remote->bus, TAKE_AS(remote->subscription, 0));
    cJSON_Delete(TAKE(remote->programs));
    bool has_changed = remote->running || !remote->known;
    remote->running = false;
    remote->known = true;
    if (has_changed)
        notify_listeners(remote, NULL, NULL);
}

static void on_closed(GDBusConnection *bus, int by_peer, GError *error, void *data) {
    Remote *remote = data;

    on_vanished(NULL, NULL, remote);
    g_clear_handle_id(&remote->name_watch, g_bus_unwatch_name);
    g_clear_object(&remote->bus);
    g_timeout_add_seconds(RECONNECT_S, connect_to_bus, remote);
}

static void on_connected(GObject *source, GAsyncResult *outcome, void *data) {
    Remote *remote = data;

    remote->bus = g_dbus_connection_new_for_address_finish(outcome, NULL);
    if (!remote->bus) {
        on_closed(NULL, false, NULL, remote);
        return;
    }
    g_signal_connect(remote->bus, "closed", G_CALLBACK(on_closed), remote);
    remote->name_watch =
        g_bus_watch_name_on_connection(remote->bus, MONITOR_BUS_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                       on_appeared, on_vanished, remote, NULL);
}

/* GLib's shared connection is not used, because it ends the program when the bus restarts. */
static int connect_to_bus(void *remote) {
    g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);

    g_dbus_connection_new_for_address(address,
                                      G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                          G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                      NULL, NULL, on_connected, remote);
    return G_SOURCE_REMOVE;
}

void remote_init(Remote *remote) {
    *remote = (Remote){.listeners = g_array_new(false, false, sizeof(Listener))};
    connect_to_bus(remote);
}
