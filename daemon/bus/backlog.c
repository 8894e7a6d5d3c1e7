/* SPDX-License-Identifier: MIT */
/* Keeps a client that does not read its messages from blocking everyone else. dbus-daemon charges
 * unread messages to their sender, and past its limit reads nothing more from gfxmond. So gfxmond
 * asks the bus now and then how much it holds for a client, and stops sending to one that is too
 * far behind. dbus-broker does not answer that question, but it charges the receiver instead. */
#include "daemon/bus/call.h"

#define UNREAD_BYTES_MAX (4 << 20)
#define BYTES_PER_QUESTION (16 << 10)

/* A client with at most this much unread is merely busy, whatever its user's other clients do. */
#define BUSY_BYTES_MAX (128 << 10)

static bool is_too_far_behind(const Client *client) {
    const Client *other;
    size_t unread = 0;

    if (!client->name)
        return dbus_connection_get_outgoing_size(client->connection) > UNREAD_BYTES_MAX;
    TAILQ_FOREACH (other, &client->server->clients, link)
        unread += other->uid == client->uid ? other->backlog.unread : 0;
    return client->backlog.unread > BUSY_BYTES_MAX && unread > UNREAD_BYTES_MAX;
}

static void on_answer(DBusPendingCall *pending, void *data) {
    _cleanup_(dbus_message_unrefp) DBusMessage *reply = dbus_pending_call_steal_reply(pending);
    _cleanup_(cJSON_Deletep) cJSON *arguments = bus_read_arguments(reply);
    Client *client = data;
    Backlog *backlog = &client->backlog;
    Reason why;

    dbus_pending_call_unref(TAKE(backlog->asking));
    backlog->unread = (size_t)json_number(cJSON_GetArrayItem(arguments, 0), "OutgoingBytes");

    bool is_behind = is_too_far_behind(client);
    size_t count = TAKE_AS(backlog->held_count, 0);
    FOREACH_ARRAY (message, backlog->held, count) {
        if (!is_behind)
            backlog_send(client, *message);
        dbus_message_unref(*message);
    }
    if (is_behind && !TAKE_AS(backlog->logged, true)) {
        reason_set(&why, REASON_TOO_MANY_REQUESTS,
                   "%d MiB are unread, so connection %s gets nothing more until it reads",
                   UNREAD_BYTES_MAX >> 20, client->name);
        log_add(client->server->monitor->services.log, &(LogSubject){client->uid}, &why);
    }
}

void backlog_send(Client *client, DBusMessage *message) {
    Backlog *backlog = &client->backlog;

    if (!message || client->gone)
        return;

    /* A client that was too far behind may have caught up, so its messages wait for the bus's
     * answer. */
    bool holds = backlog->held_count || is_too_far_behind(client);
    if (!holds) {
        backlog->sent += bus_message_size(message);
        dbus_connection_send(client->connection, message, NULL);
    } else if (client->name && backlog->held_count < COUNT_OF(backlog->held)) {
        backlog->held[backlog->held_count++] = dbus_message_ref(message);
    }

    if (client->name && !backlog->asking && (holds || backlog->sent >= BYTES_PER_QUESTION)) {
        backlog->sent = 0;
        client_ask_bus(client, DBUS_INTERFACE_DBUS ".Debug.Stats", "GetConnectionStats", on_answer,
                       &backlog->asking);
    }
}

void backlog_clear(Backlog *backlog) {
    bus_cancel(&backlog->asking);
    while (backlog->held_count)
        dbus_message_unref(backlog->held[--backlog->held_count]);
}
