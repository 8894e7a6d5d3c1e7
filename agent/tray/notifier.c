/* SPDX-License-Identifier: MIT */
#include "agent/tray/notifier.h"

#include <libnotify/notify.h>

#include "agent/desktop/icons.h"

#define SERVER_NAME "org.freedesktop.Notifications"

#define BRIEF_MS 4000

/* A notification server that starts within this time, as at login, still gets what it has
 * missed. */
#define WAITING_MAX_US (60 * G_TIME_SPAN_SECOND)

/* Only this many notifications are kept. Older ones may stay in the server's history, but their
 * buttons do nothing. */
#define KEPT_MAX 16

typedef struct QueuedNotice {
    Notifier *notifier;
    Notice notice;
    int64_t posted_us;
} QueuedNotice;

struct Notifier {
    GDBusConnection *bus;
    const char *icons;
    ActionHandler *handler;
    void *data;
    GMainContext *context;

    /* Only the notifier's thread uses these. */
    GQueue shown;
    NotifyNotification *latest[NOTICE_KINDS]; /* these point into the queue above */
    GQueue pending; /* the QueuedNotices that no server has accepted yet */
};

static int deliver_action(void *data) {
    const QueuedNotice *queued = data;

    queued->notifier->handler(queued->notifier->data, &queued->notice);
    return G_SOURCE_REMOVE;
}

static void on_action(NotifyNotification *notification, char *action, void *queued) {
    g_idle_add_full(G_PRIORITY_DEFAULT, deliver_action, g_memdup2(queued, sizeof(QueuedNotice)),
                    g_free);
}

static void forget_oldest(Notifier *notifier) {
    g_autoptr(GObject) oldest = g_queue_pop_head(&notifier->shown);

    FOREACH_ARRAY (latest, notifier->latest, NOTICE_KINDS)
        if ((GObject *)*latest == oldest)
            *latest = NULL;
}

static NotifyNotification *find_or_make(Notifier *notifier, const Notice *notice) {
    NotifyNotification **latest = &notifier->latest[notice->kind];

    if (!*latest || !notice->replaces) {
        if (notifier->shown.length == KEPT_MAX)
            forget_oldest(notifier);
        *latest = notify_notification_new("gfxmon", NULL, NULL);
        g_queue_push_tail(&notifier->shown, *latest);
    }
    return *latest;
}

static bool is_capable(GList *capabilities, const char *name) {
    return g_list_find_custom(capabilities, name, (GCompareFunc)strcmp);
}

static void fill(NotifyNotification *notification, const QueuedNotice *queued,
                 GList *capabilities) {
    static const char *const icons[NOTICE_KINDS] = {ICON_RECORDING, ICON_FAILED, ICON_IDLE};
    const Notice *notice = &queued->notice;
    bool has_body = is_capable(capabilities, "body");
    g_autofree char *icon =
        g_strdup_printf("%s/%s.svg", queued->notifier->icons, icons[notice->kind]);
    g_autofree char *summary =
        g_strjoin(". ", notice->summary, has_body ? NULL : notice->body, NULL);
    g_autofree char *body = is_capable(capabilities, "body-markup")
                                ? g_markup_escape_text(notice->body, -1)
                                : g_strdup(notice->body);

    notify_notification_update(notification, summary, has_body ? body : NULL, icon);
    notify_notification_set_hint(notification, "desktop-entry",
                                 g_variant_new_string("org.gfxmon.Panel"));
    if (notice->kind == NOTICE_RECORDING) {
        notify_notification_set_urgency(notification, NOTIFY_URGENCY_LOW);
        notify_notification_set_timeout(notification, BRIEF_MS);
        notify_notification_set_hint(notification, "transient", g_variant_new_boolean(true));
        notify_notification_set_hint(notification, "suppress-sound", g_variant_new_boolean(true));
    }

    notify_notification_clear_actions(notification);
    if (!notice->action || !is_capable(capabilities, "actions"))
        return;
    notify_notification_add_action(notification, "act", notice->action, on_action,
                                   g_memdup2(queued, sizeof(*queued)), g_free);

    /* A click on the body runs the action too, except where a stray click would put a program on
     * the ignore list. */
    if (notice->kind != NOTICE_RECORDING)
        notify_notification_add_action(notification, "default", notice->action, on_action,
                                       g_memdup2(queued, sizeof(*queued)), g_free);
}

static int show(void *data) {
    QueuedNotice *queued = data;
    Notifier *notifier = queued->notifier;
    NotifyNotification *notification = find_or_make(notifier, &queued->notice);
    GList *capabilities = notify_get_server_caps();

    fill(notification, queued, capabilities);
    g_list_free_full(capabilities, g_free);
    if (notify_notification_show(notification, NULL))
        g_free(queued);
    else
        g_queue_push_tail(&notifier->pending, queued);
    if (notifier->pending.length > KEPT_MAX)
        g_free(g_queue_pop_head(&notifier->pending));
    return G_SOURCE_REMOVE;
}

static void on_server_appeared(GDBusConnection *bus, const char *name, const char *owner,
                               void *data) {
    Notifier *notifier = data;

    while (notifier->pending.length) {
        g_autofree QueuedNotice *queued = g_queue_pop_head(&notifier->pending);

        /* The notice is queued again, because libnotify's own proxy must learn of the server
         * first. */
        if (g_get_monotonic_time() - queued->posted_us < WAITING_MAX_US)
            notifier_post(notifier, &queued->notice);
    }
}

/* The next server will reuse these ids for the notifications of other programs. */
static void on_server_vanished(GDBusConnection *bus, const char *name, void *data) {
    Notifier *notifier = data;

    while (notifier->shown.length)
        forget_oldest(notifier);
}

static void *run(void *data) {
    Notifier *notifier = data;

    g_main_context_push_thread_default(notifier->context);
    notify_init("gfxmon");
    g_bus_watch_name_on_connection(notifier->bus, SERVER_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                   on_server_appeared, on_server_vanished, notifier, NULL);
    for (;;)
        g_main_context_iteration(notifier->context, true);
    return NULL;
}

Notifier *notifier_new(GDBusConnection *bus, const char *icons, ActionHandler *handler,
                       void *data) {
    Notifier *notifier = g_new(Notifier, 1);

    *notifier = (Notifier){bus, icons, handler, data, g_main_context_new()};
    g_thread_unref(g_thread_new("notifier", run, notifier));
    return notifier;
}

void notifier_post(Notifier *notifier, const Notice *notice) {
    g_autoptr(GSource) source = g_idle_source_new();

    g_source_set_callback(
        source, show,
        g_memdup2(&(QueuedNotice){notifier, *notice, g_get_monotonic_time()}, sizeof(QueuedNotice)),
        NULL);
    g_source_attach(source, notifier->context);
}
