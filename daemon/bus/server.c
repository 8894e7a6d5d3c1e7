/* SPDX-License-Identifier: MIT */
/* Manages the connections: it finds out which user each client is, queues their calls, runs the
 * calls' steps, and sends signals. */
#include "daemon/bus/call.h"

/* This limits the unanswered calls of one user, and of a connection whose user is not known yet. */
#define CALLS_PER_USER_MAX 64

/* A private daemon accepts this many connections. */
#define PEERS_MAX 64

/* No valid call comes near this size. */
#define ARGUMENT_BYTES_MAX 4096

/* Each signal is addressed to one client that may hear it: a broadcast would reach every user. */
static DBusMessage *new_signal(const Client *client, const char *interface, const char *name,
                               DBusMessageIter *arguments) {
    _cleanup_(dbus_message_unrefp) DBusMessage *signal =
        client->subscribed ? dbus_message_new_signal(MONITOR_PATH, interface, name) : NULL;

    if (!signal || !dbus_message_set_destination(signal, client->name))
        return NULL;
    dbus_message_iter_init_append(signal, arguments);
    return TAKE(signal);
}

/* Sends @value, which it frees, to the subscribed clients of @uid and of root. */
static void emit_dictionary(Server *server, uid_t uid, const char *name, cJSON *value) {
    DBusMessageIter iter;
    Client *client;

    TAILQ_FOREACH (client, &server->clients, link) {
        bool may_hear = client->uid == uid || client->uid == 0;
        _cleanup_(dbus_message_unrefp) DBusMessage *signal =
            may_hear ? new_signal(client, MONITOR_INTERFACE, name, &iter) : NULL;

        if (signal && bus_append(&iter, "a{sv}", value))
            backlog_send(client, signal);
    }
    cJSON_Delete(value);
}

static void send_auto_detect(Client *client) {
    DBusMessageIter iter;
    _cleanup_(dbus_message_unrefp) DBusMessage *signal =
        new_signal(client, DBUS_INTERFACE_PROPERTIES, "PropertiesChanged", &iter);
    _cleanup_(cJSON_Deletep) cJSON *changed = cJSON_CreateObject();
    bool is_on = preferences_get_auto(client->server->monitor->policy.preferences, client->uid);

    if (signal && cJSON_AddBoolToObject(changed, "AutoDetect", is_on) &&
        bus_append(&iter, "s", &(cJSON){.type = cJSON_String, .valuestring = MONITOR_INTERFACE}) &&
        bus_append(&iter, "a{sv}", changed) && bus_append(&iter, "as", &(cJSON){}))
        backlog_send(client, signal);
}

void server_emit_auto_detect(void *data, uid_t uid) {
    const Server *server = data;
    Client *client;

    TAILQ_FOREACH (client, &server->clients, link)
        if (uid_is_among(client->uid, uid))
            send_auto_detect(client);
}

static void on_capture_changed(void *server, const Watch *watch) {
    bool is_complete = watch_state(watch) >= WATCH_RELEASING || watch_status(watch).is_resuming;
    cJSON *value = value_of_watch(watch);

    if (is_complete)
        cJSON_ReplaceItemInObject(value, "state", cJSON_CreateString("finished"));
    emit_dictionary(server, watch_request(watch)->owner,
                    is_complete ? "CaptureFinished" : "CaptureStarted", value);
}

static void on_entry_logged(void *server, uid_t uid, const LogEntry *entry) {
    emit_dictionary(server, uid, "LogEntry", value_of_log_entry(uid, entry));
}

static void client_free(Client *client) {
    if (client->run)
        monitor_end_run(client->server->monitor, client->run);
    bus_cancel(&client->identifying);
    backlog_clear(&client->backlog);
    if (client->name)
        bus_watch_name(client->connection, client->name, false);
    else
        bus_close(client->connection);
    TAILQ_REMOVE(&client->server->clients, client, link);
    free(client->name);
    free(client);
}

static Client *client_new(Server *server, DBusConnection *connection, const char *name) {
    _cleanup_(freep) Client *client = calloc(1, sizeof(*client));

    if (!client || (name && !(client->name = strdup(name))))
        return NULL;
    client->server = server;
    client->connection = connection;
    TAILQ_INSERT_TAIL(&server->clients, client, link);
    return TAKE(client);
}

static Client *find_client(const Server *server, DBusConnection *connection, const char *name) {
    Client *client;

    TAILQ_FOREACH (client, &server->clients, link)
        if (client->connection == connection && (!client->name || strcmp(client->name, name) == 0))
            break;
    return client;
}

bool client_ask_bus(Client *client, const char *interface, const char *method,
                    DBusPendingCallNotifyFunction on_answer, DBusPendingCall **pending) {
    _cleanup_(dbus_message_unrefp) DBusMessage *question =
        dbus_message_new_method_call(DBUS_SERVICE_DBUS, DBUS_PATH_DBUS, interface, method);

    if (question &&
        dbus_message_append_args(question, DBUS_TYPE_STRING, &client->name, DBUS_TYPE_INVALID) &&
        dbus_connection_send_with_reply(client->connection, question, pending,
                                        DBUS_TIMEOUT_USE_DEFAULT) &&
        *pending && !dbus_pending_call_set_notify(*pending, on_answer, client, NULL))
        bus_cancel(pending);
    return *pending;
}

static void on_credentials(DBusPendingCall *pending, void *data) {
    _cleanup_(dbus_message_unrefp) DBusMessage *reply = dbus_pending_call_steal_reply(pending);
    _cleanup_(cJSON_Deletep) cJSON *arguments = bus_read_arguments(reply);
    const cJSON *credentials = cJSON_GetArrayItem(arguments, 0);
    Client *client = data;

    dbus_pending_call_unref(TAKE(client->identifying));
    client->identified = dbus_message_has_sender(reply, DBUS_SERVICE_DBUS) &&
                         cJSON_IsNumber(cJSON_GetObjectItem(credentials, "UnixUserID"));
    client->gone |= !client->identified;
    client->uid = (uid_t)json_number(credentials, "UnixUserID");
}

/* The daemon subscribes to the client's disconnection before it asks for the uid. If the client has
 * already gone, the question fails, so its end is never missed. */
static void identify(Client *client) {
    unsigned long uid = EVERY_USER;

    if (!client->name) {
        client->identified = dbus_connection_get_unix_user(client->connection, &uid);
        client->gone = !client->identified;
        client->uid = uid;
        client->server->had_clients |= client->identified;
        return;
    }

    bus_watch_name(client->connection, client->name, true);
    client->gone = !client_ask_bus(client, DBUS_INTERFACE_DBUS, "GetConnectionCredentials",
                                   on_credentials, &client->identifying);
}

static void call_free(Server *server, Call *call) {
    TAILQ_REMOVE(&server->calls, call, link);
    watch_unref(call->watch);
    call_stop_asking(call);
    process_handle_close(&call->handle);
    sd_event_source_disable_unref(call->timer);
    cJSON_Delete(call->arguments);
    cJSON_Delete(call->checks);
    free(call->search.orphans);
    dbus_message_unref(call->message);
    free(call);
}

static unsigned count_calls(const Server *server, const Client *client, bool of_its_user) {
    const Call *call;
    unsigned count = 0;

    TAILQ_FOREACH (call, &server->calls, link)
        count +=
            of_its_user ? call->begun && call->client->uid == client->uid : call->client == client;
    return count;
}

static void call_begin(Call *call) {
    if (count_calls(call->client->server, call->client, true) >= CALLS_PER_USER_MAX) {
        reason_set(&call->why, REASON_TOO_MANY_REQUESTS, "the limit is %d", CALLS_PER_USER_MAX);
        call_fail_with_reason(call);
    } else {
        call->begun = true;
        call_dispatch(call);
    }
}

static DBusHandlerResult on_call(DBusConnection *connection, DBusMessage *message, void *data) {
    Server *server = data;
    const char *sender = dbus_message_get_sender(message);

    if (dbus_message_get_type(message) != DBUS_MESSAGE_TYPE_METHOD_CALL)
        return DBUS_HANDLER_RESULT_NOT_YET_HANDLED;

    Client *client =
        find_client(server, connection, sender ?: "") ?: client_new(server, connection, sender);
    _cleanup_(freep) Call *call = calloc(1, sizeof(*call));
    if (!client || !call)
        return DBUS_HANDLER_RESULT_NEED_MEMORY;
    if (!client->identified && !client->identifying && !client->gone)
        identify(client);

    *call = (Call){server->monitor, client, message, .step = call_begin, .handle.pidfd = -1};
    if (count_calls(server, client, false) >= CALLS_PER_USER_MAX)
        reason_set(&call->why, REASON_TOO_MANY_REQUESTS, "the limit is %d", CALLS_PER_USER_MAX);
    else if (bus_message_size(message) > ARGUMENT_BYTES_MAX)
        reason_set(&call->why, REASON_BAD_REQUEST, "it is larger than %d bytes",
                   ARGUMENT_BYTES_MAX);

    if (call->why.code) {
        call_fail_with_reason(call);
    } else {
        dbus_message_ref(message);
        TAILQ_INSERT_TAIL(&server->calls, call, link);
        TAKE(call);
    }
    return DBUS_HANDLER_RESULT_HANDLED;
}

static DBusHandlerResult on_bus_signal(DBusConnection *connection, DBusMessage *message,
                                       void *server) {
    const char *name;
    Client *client;

    if (dbus_message_is_signal(message, DBUS_INTERFACE_DBUS, "NameOwnerChanged") &&
        dbus_message_has_sender(message, DBUS_SERVICE_DBUS) &&
        dbus_message_get_args(message, NULL, DBUS_TYPE_STRING, &name, DBUS_TYPE_INVALID) &&
        (client = find_client(server, connection, name)))
        client->gone = true;
    return DBUS_HANDLER_RESULT_NOT_YET_HANDLED;
}

void server_tidy(Server *server) {
    TAILQ_FOREACH_SAFE (call, &server->calls, link) {
        for (CallStep *before = NULL;
             call->client->identified && !call->job.running && call->step && call->step != before;)
            (before = call->step)(call);
        if (!call->step || (call->client->gone && !call->client->identified))
            call_free(server, call);
    }

    TAILQ_FOREACH_SAFE (client, &server->clients, link) {
        client->gone |= !dbus_connection_get_is_connected(client->connection);
        if (client->gone && count_calls(server, client, false) == 0)
            client_free(client);
    }
}

static int serve(Server *server, DBusConnection *connection) {
    static const DBusObjectPathVTable object = {.message_function = on_call};

    if (!dbus_connection_register_object_path(connection, MONITOR_PATH, &object, server))
        return -ENOMEM;
    return bus_attach_connection(connection, server->monitor->services.event);
}

static dbus_bool_t is_owner(DBusConnection *connection, unsigned long uid, void *data) {
    const Server *server = data;

    return uid == server->monitor->services.config->private_uid;
}

static void on_peer(DBusServer *listener, DBusConnection *connection, void *data) {
    Server *server = data;
    unsigned count = 0;
    Client *client;

    /* libdbus closes the connection unless this function takes a reference to it. */
    TAILQ_FOREACH (client, &server->clients, link)
        count++;
    if (count == PEERS_MAX || !is_owner(connection, bus_peer_uid(connection), server) ||
        !(client = client_new(server, connection, NULL)))
        return;

    dbus_connection_ref(connection);
    dbus_connection_set_unix_user_function(connection, is_owner, server, NULL);
    dbus_connection_set_max_message_size(connection, ARGUMENT_BYTES_MAX);
    client->gone = serve(server, connection) < 0;
}

static int listen_for_peers(Server *server, Reason *why) {
    const Services *services = &server->monitor->services;
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;
    char address[64];

    FORMAT(address, MONITOR_PRIVATE_ADDRESS, services->config->private_uid,
           services->config->only_tree);
    server->listener = dbus_server_listen(address, &error);
    if (!server->listener)
        return reason_set(why, REASON_BUS_NAME_REFUSED, "%s", error.message);

    /* Mechanisms other than EXTERNAL would have root read and write in a user's home directory. */
    dbus_server_set_new_connection_function(server->listener, on_peer, server, NULL);
    if (!dbus_server_set_auth_mechanisms(server->listener, (const char *[]){"EXTERNAL", NULL}) ||
        bus_attach_server(server->listener, services->event) < 0)
        return reason_out_of_memory(why);
    return 0;
}

static int connect_to_bus(Server *server, Reason *why) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;

    server->bus = dbus_bus_get_private(DBUS_BUS_SYSTEM, &error);
    if (!server->bus)
        return reason_set(why, REASON_BUS_UNAVAILABLE, "%s", error.message);
    if (serve(server, server->bus) < 0 ||
        !dbus_connection_add_filter(server->bus, on_bus_signal, server, NULL))
        return reason_out_of_memory(why);

    /* A second daemon has to give up here, before it has probed anything. */
    if (dbus_bus_name_has_owner(server->bus, MONITOR_BUS_NAME, NULL))
        return reason_set(why, REASON_BUS_NAME_REFUSED, "another gfxmond has it");
    return 0;
}

int server_new(Server **out, Monitor *monitor, Reason *why) {
    Server *server = *out = calloc(1, sizeof(*server));

    if (!server)
        return reason_out_of_memory(why);
    server->monitor = monitor;
    TAILQ_INIT(&server->clients);
    TAILQ_INIT(&server->calls);

    monitor->services.listener =
        (Listener){server, on_capture_changed, on_entry_logged, server_emit_auto_detect};
    return monitor->services.config->private ? listen_for_peers(server, why)
                                             : connect_to_bus(server, why);
}

int server_announce(Server *server, Reason *why) {
    _cleanup_(dbus_error_free) DBusError error = DBUS_ERROR_INIT;

    if (!server->bus ||
        dbus_bus_request_name(server->bus, MONITOR_BUS_NAME, DBUS_NAME_FLAG_DO_NOT_QUEUE, &error) ==
            DBUS_REQUEST_NAME_REPLY_PRIMARY_OWNER)
        return 0;
    return reason_set(why, REASON_BUS_NAME_REFUSED, "%s",
                      error.message ?: "another gfxmond has it");
}

void server_free(Server *server) {
    if (!server)
        return;

    server->monitor->services.listener = (Listener){};
    TAILQ_FOREACH_SAFE (call, &server->calls, link)
        call_free(server, call);
    TAILQ_FOREACH_SAFE (client, &server->clients, link)
        client_free(client);

    bus_closep(&server->bus);
    if (server->listener) {
        dbus_server_disconnect(server->listener);
        dbus_server_unref(server->listener);
    }
    free(server);
}

bool server_is_disconnected(const Server *server) {
    return server->bus && !dbus_connection_get_is_connected(server->bus);
}

bool server_is_deserted(const Server *server, bool even_if_unused) {
    const Client *client;

    TAILQ_FOREACH (client, &server->clients, link)
        if (client->identified)
            return false;
    return server->had_clients || even_if_unused;
}
