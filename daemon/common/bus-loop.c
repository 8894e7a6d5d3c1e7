/* SPDX-License-Identifier: MIT */
#include "daemon/common/bus-loop.h"

#include <fcntl.h>
#include <sys/socket.h>

static void source_free(void *source) {
    sd_event_source_disable_unref(source);
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *watch) {
    dbus_watch_handle(watch, (events & EPOLLIN ? DBUS_WATCH_READABLE : 0) |
                                 (events & EPOLLOUT ? DBUS_WATCH_WRITABLE : 0) |
                                 (events & EPOLLHUP ? DBUS_WATCH_HANGUP : 0) |
                                 (events & EPOLLERR ? DBUS_WATCH_ERROR : 0));
    return 0;
}

static void watch_toggle(DBusWatch *watch, void *event) {
    sd_event_source_set_enabled(dbus_watch_get_data(watch),
                                dbus_watch_get_enabled(watch) ? SD_EVENT_ON : SD_EVENT_OFF);
}

/*
 * The descriptor is duplicated because the read and write watches share one, and epoll takes each
 * descriptor only once.
 */
static dbus_bool_t watch_add(DBusWatch *watch, void *event) {
    _cleanup_(closep) int fd = fcntl(dbus_watch_get_unix_fd(watch), F_DUPFD_CLOEXEC, 3);
    unsigned flags = dbus_watch_get_flags(watch);
    uint32_t events =
        (flags & DBUS_WATCH_READABLE ? EPOLLIN : 0) | (flags & DBUS_WATCH_WRITABLE ? EPOLLOUT : 0);
    sd_event_source *source;

    if (fd < 0 || sd_event_add_io(event, &source, fd, events, on_io, watch) < 0)
        return false;
    sd_event_source_set_io_fd_own(source, true);
    TAKE_FD(fd);

    dbus_watch_set_data(watch, source, source_free);
    watch_toggle(watch, event);
    return true;
}

static void watch_remove(DBusWatch *watch, void *event) {
    dbus_watch_set_data(watch, NULL, NULL);
}

static void timeout_toggle(DBusTimeout *timeout, void *event) {
    sd_event_source *source = dbus_timeout_get_data(timeout);

    sd_event_source_set_time_relative(source, dbus_timeout_get_interval(timeout) * US_PER_MS);
    sd_event_source_set_enabled(source, dbus_timeout_get_enabled(timeout) ? SD_EVENT_ONESHOT
                                                                          : SD_EVENT_OFF);
}

/*
 * libdbus's timeouts repeat. The timer is re-armed first, because handling a timeout may free it.
 */
static int on_timeout(sd_event_source *source, uint64_t now, void *timeout) {
    timeout_toggle(timeout, NULL);
    dbus_timeout_handle(timeout);
    return 0;
}

static dbus_bool_t timeout_add(DBusTimeout *timeout, void *event) {
    sd_event_source *source = NULL;

    if (event_timer_set(event, &source, 0, on_timeout, timeout) < 0)
        return false;
    dbus_timeout_set_data(timeout, source, source_free);
    timeout_toggle(timeout, event);
    return true;
}

static void timeout_remove(DBusTimeout *timeout, void *event) {
    dbus_timeout_set_data(timeout, NULL, NULL);
}

static int on_dispatch(sd_event_source *source, void *connection) {
    if (dbus_connection_dispatch(connection) == DBUS_DISPATCH_COMPLETE)
        sd_event_source_set_enabled(source, SD_EVENT_OFF);
    return 0;
}

/* libdbus forbids dispatching from within this callback. */
static void on_dispatch_status(DBusConnection *connection, DBusDispatchStatus status,
                               void *source) {
    if (status != DBUS_DISPATCH_COMPLETE)
        sd_event_source_set_enabled(source, SD_EVENT_ON);
}

int bus_attach_connection(DBusConnection *connection, sd_event *event) {
    sd_event_source *source;
    int r = sd_event_add_defer(event, &source, on_dispatch, connection);

    if (r < 0)
        return r;
    sd_event_source_set_enabled(source, SD_EVENT_ON);

    dbus_connection_set_exit_on_disconnect(connection, false);
    dbus_connection_set_dispatch_status_function(connection, on_dispatch_status, source,
                                                 source_free);
    if (!dbus_connection_set_watch_functions(connection, watch_add, watch_remove, watch_toggle,
                                             event, NULL) ||
        !dbus_connection_set_timeout_functions(connection, timeout_add, timeout_remove,
                                               timeout_toggle, event, NULL))
        return -ENOMEM;
    return 0;
}

int bus_attach_server(DBusServer *server, sd_event *event) {
    return dbus_server_set_watch_functions(server, watch_add, watch_remove, watch_toggle, event,
                                           NULL)
               ? 0
               : -ENOMEM;
}

void bus_watch_name(DBusConnection *connection, const char *name, bool on) {
    char rule[512];

    FORMAT(rule,
           "type=signal,sender=" DBUS_SERVICE_DBUS ",interface=" DBUS_INTERFACE_DBUS
           ",member=NameOwnerChanged,arg0='%s'",
           name);
    (on ? dbus_bus_add_match : dbus_bus_remove_match)(connection, rule, NULL);
}

uid_t bus_peer_uid(DBusConnection *connection) {
    struct ucred peer = {.uid = -1};
    int fd;

    if (dbus_connection_get_socket(connection, &fd))
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    return peer.uid;
}

void bus_close(DBusConnection *connection) {
    dbus_connection_close(connection);
    dbus_connection_unref(connection);
}

void bus_cancel(DBusPendingCall **pending) {
    if (*pending) {
        dbus_pending_call_cancel(*pending);
        dbus_pending_call_unref(TAKE(*pending));
    }
}

size_t bus_message_size(DBusMessage *message) {
    char *bytes;
    int size;

    if (!dbus_message_marshal(message, &bytes, &size))
        return DBUS_MAXIMUM_MESSAGE_LENGTH;
    dbus_free(bytes);
    return size;
}
