/* SPDX-License-Identifier: MIT */
/* What clients leave unread. dbus-daemon charges that to the sender, and past its limit reads
 * nothing more from gfxmond, for anyone. So the bus is asked now and then what it holds for a
 * client. One that does not say, as dbus-broker does not, charges the receiver. */
#include "daemon/bus/call.h"

#define UNREAD_BYTES_MAX (4 << 20)
#define BYTES_PER_QUESTION (16 << 10)

static bool is_deaf(const Client *client) {
    const Client *other;
    size_t unread = 0;

    if (!client->name)
        return dbus_connection_get_outgoing_size(client->connection) > UNREAD_BYTES_MAX;
    TAILQ_FOREACH (other, &client->server->clients, link)
        unread += other->uid == client->uid ? other->backlog.unread : 0;
    return client->backlog.unread && unread > UNREAD_BYTES_MAX;
}

static void on_answer(DBusPendingCall *pending, void *data) {
    _cleanup_(dbus_message_unrefp) DBusMessage *reply = dbus_pending_call_steal_reply(pending);
    _cleanup_(cJSON_Deletep) cJSON *arguments = bus_read_arguments(reply);
    Client *client = data;
    Backlog *backlog = &client->backlog;
    Reason why;

    dbus_pending_call_unref(TAKE(backlog->asking));
    backlog->unread = (size_t)json_number(cJSON_GetArrayItem(arguments, 0), "OutgoingBytes");
    if (is_deaf(client) && !TAKE_AS(backlog->told, true)) {
        reason_set(&why, REASON_TOO_MANY_REQUESTS,
                   "%d MiB are unread, so connection %s gets nothing more until it reads",
                   UNREAD_BYTES_MAX >> 20, client->name);
        log_add(client->server->monitor->services.log, &(LogSubject){client->uid}, &why);
    }
}

static void ask(Client *client) {
    if (client->name && !client->backlog.asking) {
        client->backlog.sent = 0;
        client_ask_bus(client, DBUS_INTERFACE_DBUS ".Debug.Stats", "GetConnectionStats", on_answer,
                       &client->backlog.asking);
    }
}

void backlog_send(Client *client, DBusMessage *message) {
    if (!message || client->gone)
        return;

    bool deaf = is_deaf(client);
    if (!deaf) {
        client->backlog.sent += bus_message_size(message);
        dbus_connection_send(client->connection, message, NULL);
    }
    if (deaf || client->backlog.sent >= BYTES_PER_QUESTION)
        ask(client);
}

void backlog_note_call(Client *client) {
    if (is_deaf(client))
        ask(client);
}

bool backlog_is_in_doubt(const Client *client) {
    return client->backlog.asking && is_deaf(client);
}
